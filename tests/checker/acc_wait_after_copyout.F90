real :: a(32)
a = 0
do k = 1, 0, -1
  !$acc kernels copy(a) async(1)
  a = k
  !$acc end kernels
#ifdef MENDED
  !$acc wait(1)
#endif
  print *, a(3) ! finds: 'a(3)' is read by the host before its asynchronous update is known to be complete
  !$acc wait
end do
end

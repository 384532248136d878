real :: a(32), b(32)
a = 0
!$acc data copyin(a) copyout(b)
!$acc parallel loop async(1)
do i = 1, 32
  a(i) = i
end do
#ifdef MENDED
!$acc wait(1) async(2)
#endif
!$acc parallel loop async(2) ! finds: 'a(1)' is used here while work on another queue may still be using it
do i = 1, 32
  b(i) = a(i)
end do
!$acc wait
!$acc end data
end

! The kernel adds to an array that is only copied out.
real :: a(25)
a = 0
#ifdef MENDED
!$acc data copy(a)
#else
!$acc data copyout(a)
#endif
!$acc parallel loop ! finds: 'a(1)' is read by a kernel, but nothing has written it
do i = 1, 25
  a(i) = a(i) + 1
end do
!$acc end data
print *, a(1)
end

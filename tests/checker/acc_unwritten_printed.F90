real :: a(10)
a = 1
#ifdef MENDED
#define WAY copyin
#else
#define WAY create
#endif
!$acc parallel loop WAY(a) ! finds: 'a(4)' is read by a kernel, but nothing has written it on the device; a result of it is printed
do i = 1, 10
  if (i == 3) print *, 'next', a(i + 1)
end do
end

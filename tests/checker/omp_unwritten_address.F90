integer :: order(8)
real :: a(0:7), b(8)
a = 1
order = [(i, i = 1, 8)]
#ifdef MENDED
#define WAY to
#else
#define WAY alloc
#endif
!$omp target teams loop map(WAY: order) map(from: b) ! finds: 'order(1)' is read by a kernel, but nothing has written it on the device; it decides an address at
do i = 1, 8
  b(i) = a(iand(order(i), 7))
end do
end

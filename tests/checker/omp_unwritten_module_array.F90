module grid
  real, allocatable :: spacing(:)
  !$omp declare target(spacing)
end module

use grid
real :: length
allocate (spacing(0:9), source=0.1)
!$omp target enter data map(alloc: spacing)
#ifdef MENDED
!$omp target update to(spacing)
#endif
length = 0
!$omp target teams loop reduction(+: length) ! finds: 'spacing(0)' is read by a kernel, but nothing has written it
do i = 0, 9
  length = length + spacing(i)
end do
print *, length
end

real :: a(3, 5)
a = 1
!$omp target enter data map(to: a)
a(3, 2) = 7
#ifdef MENDED
#define ALWAYS always,
#else
#define ALWAYS
#endif
!$omp target teams loop map(ALWAYS to: a) ! finds: 'a(3,2)' is read by a kernel, but the host has changed it
do j = 1, 5
  a(:, j) = 2 * a(:, j)
end do
end

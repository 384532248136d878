real :: a(64), b(64)
a = 0
#ifdef MENDED
#define ENDING
#else
#define ENDING nowait
#endif
!$omp target parallel num_threads(64) ! finds: 'a(33)' is written by one thread of a team and used by another, with no barrier between
!$omp do
do i = 1, 64
  a(i) = i
end do
!$omp end do ENDING
!$omp do
do i = 1, 32
  b(i) = a(i + 32)
end do
!$omp end target parallel
end

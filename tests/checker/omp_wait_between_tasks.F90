real :: a(32), b(32)
a = 0
#ifdef MENDED
#define AFTER depend(in: a)
#else
#define AFTER
#endif
!$omp target data map(to: a) map(from: b)
!$omp target teams loop nowait depend(out: a)
do i = 1, 32
  a(i) = i
end do
!$omp target teams loop AFTER ! finds: 'a(1)' is used here while work on another queue may still be using it
do i = 1, 32
  b(i) = a(i)
end do
!$omp taskwait
!$omp end target data
end

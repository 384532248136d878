! flags: -fopenmp-simd
! Only the SIMD parts of directives count, and `_OPENMP` is not defined.
program simd_only
  implicit none
  integer :: i, k, total
#ifdef _OPENMP
  error stop 1
#endif
  total = 0
  k = 0
  !$omp parallel num_threads(4)
  !$omp do simd reduction(+: total) linear(k: 2) schedule(dynamic)
  do i = 1, 10
    total = total + k
    k = k + 2
  end do
  total = total + 1
  !$omp end parallel
  if (total /= 91 .or. k /= 20 .or. i /= 11) error stop 2
end program

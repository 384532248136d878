! flags: -fopenmp
subroutine misuse(a, n)
  implicit none
  integer :: a(n), n, i, total
  !$omp parallel default(none) private(total)
  !$omp do reduction(+: total)
  do i = 1, 4
    total = total + a(i)
  end do
  !$omp end parallel
  !$omp single
  !$omp barrier
  !$omp end single
  !$omp critical
  !$omp critical
  !$omp end critical
  if (n > 0) return
  !$omp end critical
  !$omp do
  do i = 1, n
    !$omp ordered
    !$omp end ordered
    !$omp cancel do
  end do
  !$omp end do nowait
end subroutine

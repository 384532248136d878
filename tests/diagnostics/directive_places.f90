! flags: -fopenmp
pure subroutine waits
  !$omp barrier
end subroutine

subroutine repeats(a, n)
  integer :: a(8), n, i, j
  !$omp target map(n) private(n)
  !$omp end target
  !$omp target defaultmap(to: scalar) defaultmap(from: scalar)
  !$omp end target
  !$omp do ordered(2)
  do i = 1, 8
    a(i) = 0
    do j = 1, 8
    end do
  end do
  !$omp do
  !$omp unroll full
  do i = 1, 8
  end do
end subroutine

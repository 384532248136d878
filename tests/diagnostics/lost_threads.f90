! flags: -fopenacc -fopenmp
! warns: always
subroutine lost_threads(n, a, b)
  integer :: n, a(n), b(n), i
  !$acc parallel loop
  do i = 2, n
    !$acc cache(a(i - 1:i))
    a(i) = a(i) + b(i)
  end do
  !$omp target parallel do ordered
  do i = 2, n
    !$omp ordered
    a(i) = a(i - 1)
    !$omp end ordered
  end do
end subroutine

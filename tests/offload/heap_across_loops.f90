! flags: -fopenmp
! What a region allocates lies in the device's heap, which no copy of the driver's may reach.
program heap_across_loops
  implicit none
  integer, allocatable :: squares(:)
  integer :: last, n, i
  n = 12
  !$omp target private(squares) map(from: last)
  allocate(squares(n))
  squares(1) = 1
  !$omp parallel do
  do i = 2, n
    squares(i) = i * i
  end do
  last = squares(n) + squares(1)
  !$omp end target
  if (last /= 145) error stop 1
end program

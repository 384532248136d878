! flags: -fopenmp
! Three independent `nowait` constructs can overlap, as the host has three streams to wait for.
! totals: 3 launches, 4 waits
program deferred_streams
  implicit none
  integer :: a(10, 3), k, i
  !$omp target data map(from: a)
  do k = 1, 3
    !$omp target teams loop nowait depend(out: a(1, k))
    do i = 1, 10
      a(i, k) = k
    end do
  end do
  !$omp taskwait
  !$omp end target data
  if (sum(a) /= 60) error stop
end program

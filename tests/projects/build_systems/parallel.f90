program parallel
  use mpi_f08
  implicit none
  integer :: threads, i, a(10)
  call mpi_init()
  threads = 0
  !$omp parallel num_threads(3) reduction(+: threads)
  threads = threads + 1
  !$omp end parallel
  a = 0
  !$acc parallel loop copyin(a)
  do i = 1, 10
    a(i) = 1
  end do
  ! The device has its own memory, so the host's copy is unchanged.
  if (threads /= 3 .or. any(a /= 0)) error stop
  call mpi_finalize()
end program

program classic
#ifdef HEADER
  implicit none
  include 'mpif.h'
#else
  use mpi
  implicit none
#endif
  integer :: rank, ranks, error, length, requests(2), status(mpi_status_size)
  real(8) :: rows(2, 3), sums(2)
  character(mpi_max_object_name) :: name

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  if (ranks /= 2) error stop 'ranks'

  sums = [1, rank + 1]
  call mpi_allreduce(mpi_in_place, sums, 2, mpi_double_precision, mpi_sum, mpi_comm_world, error)
  if (any(sums /= [2, 3])) error stop 'in place'

  rows = rank
  call mpi_sendrecv(rows(1, :), 3, mpi_double_precision, 1 - rank, 5, rows(2, :), 3, &
                    mpi_double_precision, mpi_any_source, 5, mpi_comm_world, status, error)
  if (any(rows(2, :) /= 1 - rank) .or. status(mpi_source) /= 1 - rank) error stop 'sections'

  call mpi_irecv(length, 1, mpi_integer, 1 - rank, 0, mpi_comm_world, requests(1), error)
  call mpi_isend(rank, 1, mpi_integer, 1 - rank, 0, mpi_comm_world, requests(2), error)
  call mpi_waitall(2, requests, mpi_statuses_ignore, error)
  if (length /= 1 - rank) error stop 'requests'

  call mpi_comm_get_name(mpi_comm_world, name, length, error)
  if (name /= 'MPI_COMM_WORLD' .or. mpi_wtime() < 0) error stop 'name'
  call mpi_finalize(error)
end program

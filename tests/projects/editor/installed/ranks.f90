program ranks
  use mpi
  implicit none
  integer :: rank, status
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_rank(mpi_comm_world, rank)
end program

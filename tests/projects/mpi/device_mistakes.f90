! What the checker finds in a program that hands MPI device addresses.
program device_mistakes
  use mpi
  implicit none
  real :: sent(8), received(8)
  integer :: rank, error, i
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  received = 0
  !$acc data create(sent) copyin(received)
  !$acc parallel loop async(1)
  do i = 1, 7
    sent(i) = i
  end do
  !$acc host_data use_device(sent, received)
  call mpi_sendrecv(sent, 8, mpi_real, 1 - rank, 0, received, 8, mpi_real, 1 - rank, 0, &
                    mpi_comm_world, mpi_status_ignore, error)
  !$acc end host_data
  !$acc wait
  print *, received(1)
  !$acc parallel loop
  do i = 1, 8
    if (received(i) < 0) stop 1
  end do
  !$acc end data
  call mpi_finalize(error)
end program

! The program starts and ends MPI as if it had no coarrays, and orders its images with MPI's calls.
program with_mpi
  use mpi
  implicit none
  type box
    integer, allocatable :: values(:)
  end type
  type(box) :: own[*]
  integer :: mail[*], rank, ranks, next, level, total, error

  call mpi_init_thread(mpi_thread_funneled, level, error)
  call check(error == mpi_success .and. level >= mpi_thread_funneled, 'MPI_Init_thread')
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  call check(rank + 1 == this_image() .and. ranks == num_images(), 'images are ranks')
  next = modulo(rank + 1, ranks) + 1
  own%values = [rank, rank]
  mail[next] = 5
  call mpi_barrier(mpi_comm_world, error)
  call check(mail == 5, 'a put before a barrier')
  ! The other images are waiting within MPI meanwhile.
  total = 0
  if (rank == 0) total = own[ranks]%values(2)
  call mpi_allreduce(mpi_in_place, total, 1, mpi_integer, mpi_sum, mpi_comm_world, error)
  call check(total == ranks - 1, 'a component')
  call mpi_finalize(error)
  call co_sum(mail)
  call check(error == mpi_success .and. mail == 5*ranks, 'coarrays after MPI_Finalize')
contains
  include 'check.inc'
end program

module reductions
  use mpi_f08
  use iso_c_binding, only: c_ptr, c_f_pointer
  implicit none
contains
  subroutine larger(from, to, length, datatype)
    type(c_ptr), value :: from, to
    integer :: length
    type(mpi_datatype) :: datatype
    integer, pointer :: a(:), b(:)
    if (datatype /= mpi_integer) error stop 'datatype'
    call c_f_pointer(from, a, [length])
    call c_f_pointer(to, b, [length])
    b = max(a, b)
  end subroutine
end module

program modern
  use reductions
  implicit none
  type(mpi_comm) :: alone
  type(mpi_op) :: operation
  type(mpi_status) :: status
  integer :: rank, count, values(2)
  character(5) :: word

  call mpi_init()
  call mpi_comm_rank(mpi_comm_world, rank)
  call mpi_comm_split(mpi_comm_world, rank, 0, alone)
  call mpi_comm_size(alone, count)
  if (count /= 1 .or. alone == mpi_comm_null) error stop 'split'

  if (rank == 0) then
    call mpi_send('hello', 5, mpi_character, dest=1, tag=9, comm=mpi_comm_world)
  else
    call mpi_recv(word, 5, mpi_character, 0, mpi_any_tag, mpi_comm_world, status)
    call mpi_get_count(status, mpi_character, count)
    if (word /= 'hello' .or. status%mpi_tag /= 9 .or. count /= 5) error stop 'message'
  end if

  values = [rank, -rank]
  call mpi_op_create(larger, .true., operation)
  call mpi_allreduce(mpi_in_place, values, 2, mpi_integer, operation, mpi_comm_world)
  if (any(values /= [1, 0])) error stop 'reduction'
  call mpi_finalize()
end program

! Each rank picks a device, and hands a library the device address of its data.
program devices
  use mpi
  use openacc
  use iso_c_binding
  implicit none
  integer :: rank, ranks, error, i, total(4)
  integer, target :: mine(4)
  integer(c_intptr_t) :: on_host, on_device
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  if (acc_get_num_devices(acc_get_device_type()) /= ranks) error stop 'one device for each rank'
  call acc_set_device_num(rank, acc_get_device_type())
  if (acc_get_device_num(acc_get_device_type()) /= rank) error stop 'another device'

  on_host = loc(mine)
  !$acc data copyout(mine)
  !$acc parallel loop
  do i = 1, 4
    mine(i) = i * (rank + 1)
  end do
  !$acc host_data use_device(mine)
  call take(mine)
  !$acc end host_data
  if (on_device == on_host) error stop 'the host address'
  if (on_device /= transfer(acc_deviceptr(mine), on_device)) error stop 'not the device address'
  !$acc end data

  call mpi_allreduce(mine, total, 4, mpi_integer, mpi_sum, mpi_comm_world, error)
  if (any(total /= [3, 6, 9, 12])) error stop 'wrong sum'
  call mpi_finalize(error)
contains
  subroutine take(buffer)
    integer :: buffer(*)
    on_device = loc(buffer)
  end subroutine
end program

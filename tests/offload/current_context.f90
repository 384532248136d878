! flags: -fopenacc -fopenmp
! with: cuda_calls.f90
! devices: sim
! env: FERROTRAN_SIM_DEVICES=4
! Libraries work on the current context, so it is always that of the device that the program chose.
program current_context
  use openacc
  use omp_lib
  use cuda_calls
  implicit none
  character(80) :: name
  integer :: a(8), device, i

  call acc_set_device_num(3, acc_device_nvidia)
  if (current_device() /= 3) error stop 1
  call omp_set_default_device(1)
  if (current_device() /= 1) error stop 2

  do device = 0, 3
    if (acc_get_property(device, acc_device_nvidia, acc_property_memory) == 0) error stop 3
    if (acc_get_property(device, acc_device_nvidia, acc_property_free_memory) == 0) error stop 4
    call acc_get_property_string(device, acc_device_nvidia, acc_property_name, name)
    if (current_device() /= 1) error stop 5
  end do
  if (has_context(0) .or. has_context(2)) error stop 6

  !$omp target teams loop device(2) map(from: a)
  do i = 1, 8
    a(i) = i
  end do
  if (a(8) /= 8 .or. .not. has_context(2) .or. current_device() /= 1) error stop 7

  ! A library may leave another context current, or none.
  call call_driver('cuCtxSetCurrent', [0_8])
  !$omp target teams loop map(a)
  do i = 1, 8
    a(i) = -a(i)
  end do
  if (a(8) /= -8 .or. current_device() /= 1) error stop 8
end program

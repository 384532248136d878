! flags: -fopenacc -g
! with: tuning.f90
! devices: cpu sim cuda
! env: FERROTRAN_SIM_DEVICES=2
! A routine uses the global variables of the device that it runs for, and the host's on the host.
program own_globals
  use openacc
  use tuning
  implicit none
  integer :: last

  last = acc_get_num_devices(acc_device_nvidia) - 1
  gain = 10
  allocate (table(4), source=100)
  !$acc update device(gain, table)
  gain = 20
  table = 200
  if (amplified(1) /= 220 .or. is_offloaded()) error stop 1
  if (result_of(.true.) /= -112) error stop 2
  if (result_of(.false.) /= 222) error stop 3

  if (last > 0) then
    call acc_set_device_num(last, acc_device_nvidia)
    gain = 30
    !$acc enter data copyin(table)
    !$acc update device(gain)
    if (result_of(.true.) /= -232) error stop 4
    call acc_set_device_num(0, acc_device_nvidia)
    if (result_of(.true.) /= -112) error stop 5
  end if
contains
  integer function result_of(offloads)
    logical, intent(in) :: offloads
    integer :: values(4), i
    !$acc parallel loop if(offloads) copyout(values)
    do i = 1, 4
      values(i) = amplified(i) + doubled(i)
      if (is_offloaded()) values(i) = -values(i)
    end do
    result_of = values(1)
  end function
end program

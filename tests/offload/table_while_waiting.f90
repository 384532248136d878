! flags: -fopenacc -fopenmp
! with: cuda_calls.f90
! devices: sim cuda
! env: FERROTRAN_SIM_SEED=0
! One thread's wait for the device does not keep another from the present table.
module gate
  implicit none
  integer :: stage = 0
contains
  subroutine await(wanted)
    integer, intent(in) :: wanted
    integer :: seen, start, now, rate
    call system_clock(start, rate)
    do
      !$omp atomic read
      seen = stage
      if (seen >= wanted) return
      call system_clock(now)
      if (now - start > 20 * rate) error stop 'the table is locked'
    end do
  end subroutine

  subroutine reach(next)
    integer, intent(in) :: next
    !$omp atomic write
    stage = next
  end subroutine

  ! It stands for a long kernel.
  subroutine hold_stream() bind(c)
    call reach(1)
    call await(2)
  end subroutine
end module

program table_while_waiting
  use openacc
  use omp_lib
  use cuda_calls
  use gate
  implicit none
  integer :: a(10)
  a = 1
  !$acc enter data copyin(a)
  call call_driver('cuLaunchHostFunc', [0_8, transfer(c_funloc(hold_stream), 0_8), 0_8])
  !$omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) then
    !$acc update self(a)
  else
    call await(1)
    if (.not. acc_is_present(a)) error stop 1
    call reach(2)
  end if
  !$omp end parallel
end program

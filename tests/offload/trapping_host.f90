! flags: -fopenacc -ffpe-trap=invalid,zero,overflow
! The driver's compiler must not run with the program's traps, and they are still on afterwards.
program trapping_host
  use ieee_exceptions, only: ieee_get_halting_mode, ieee_overflow, ieee_support_halting
  implicit none
  real :: a(20, 20)
  logical :: halts
  integer :: i
  !$acc parallel loop copyout(a)
  do i = 1, 20
    a(:, i) = 1.0 / i
  end do
  call ieee_get_halting_mode(ieee_overflow, halts)
  if (a(1, 2) /= 0.5) error stop 1
  if (ieee_support_halting(ieee_overflow) .and. .not. halts) error stop 2
end program

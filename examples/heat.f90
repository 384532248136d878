! Heat spreads through a plate whose left edge is held at 100 degrees.
!
!   ferrotran run -O2 -fopenacc examples/heat.f90 -- 512 2000     (cells across, time steps)
!
! flags: -fopenacc
program heat
  implicit none
  integer, parameter :: dp = kind(1.0d0)
  real(dp), allocatable :: t(:, :), next(:, :)
  real(dp) :: change
  integer :: n, steps, step, i, j

  n = argument(1, default=64)
  steps = argument(2, default=200)
  allocate (t(0:n + 1, 0:n + 1), next(n, n))
  t = 0
  t(0, :) = 100

  ! The plate stays on the device for the whole run; only `change` comes back each step.
  !$acc data copy(t) create(next)
  do step = 1, steps
    change = 0
    !$acc parallel loop collapse(2) reduction(max:change)
    do j = 1, n
      do i = 1, n
        next(i, j) = (t(i - 1, j) + t(i + 1, j) + t(i, j - 1) + t(i, j + 1)) / 4
        change = max(change, abs(next(i, j) - t(i, j)))
      end do
    end do

    !$acc kernels
    t(1:n, 1:n) = next
    !$acc end kernels

    if (mod(step, max(1, steps / 4)) == 0) print '(a, i6, a, f9.5)', 'step', step, '  largest change', change
  end do
  !$acc end data

  print '(a, f9.5)', 'mean temperature', sum(t(1:n, 1:n)) / n**2

contains

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(32) :: text

    argument = default
    call get_command_argument(position, text)
    if (text /= '') read (text, *) argument
  end function
end program

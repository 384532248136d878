! The shallow-water equations on a periodic grid, in whole-array syntax with CSHIFT.
program shallow_water
  implicit none
  real(8), parameter :: g = 9.8d0, dt = 0.01d0, depth = 10
  real(8), allocatable, dimension(:, :) :: h, u, v
  real(8) :: start
  integer :: n, i, j, step

  n = 160 + command_argument_count()
  allocate (h(n, n), u(n, n), v(n, n))
  do concurrent(i=1:n, j=1:n)
    h(i, j) = exp(-0.02d0 * ((i - n / 2)**2 + (j - n / 3)**2))
  end do
  u = 0
  v = 0
  start = seconds()
  do step = 1, 1200
    u = u - dt * (u * across(u, 1) + v * across(u, 2) + g * across(h, 1))
    v = v - dt * (u * across(v, 1) + v * across(v, 2) + g * across(h, 2))
    h = h - dt * (across(u * (depth + h), 1) + across(v * (depth + h), 2))
    h = 0.96d0 * h + 0.01d0 * (cshift(h, 1, 1) + cshift(h, -1, 1) + cshift(h, 1, 2) + cshift(h, -1, 2))
  end do
  print *, seconds() - start, sum(h**2)
contains
  pure function across(x, dim) result(difference)
    real(8), intent(in) :: x(:, :)
    integer, intent(in) :: dim
    real(8) :: difference(size(x, 1), size(x, 2))
    if (dim == 1) then
      difference = (cshift(x, 1, 1) - cshift(x, -1, 1)) / 2
    else
      difference = (cshift(x, 1, 2) - cshift(x, -1, 2)) / 2
    end if
  end function

  include 'timing.inc'
end program

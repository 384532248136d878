! Conjugate gradients for Poisson's equation, with array sections, SUM and MAXVAL.
program conjugate_gradient
  implicit none
  real(8), allocatable, dimension(:, :) :: x, r, p, q
  real(8) :: start, rho, previous, alpha, total
  integer :: n, round

  n = 120 + command_argument_count()
  allocate (x(n, n), r(n, n), q(n, n), p(0:n + 1, 0:n + 1))
  start = seconds()
  total = 0
  do round = 1, 20
    x = 0
    r = round
    p = 0
    p(1:n, 1:n) = r
    rho = sum(r * r)
    do while (maxval(abs(r)) > 1d-9)
      q = 4 * p(1:n, 1:n) - p(0:n - 1, 1:n) - p(2:, 1:n) - p(1:n, 0:n - 1) - p(1:n, 2:)
      alpha = rho / sum(p(1:n, 1:n) * q)
      x = x + alpha * p(1:n, 1:n)
      r = r - alpha * q
      previous = rho
      rho = sum(r * r)
      p(1:n, 1:n) = r + rho / previous * p(1:n, 1:n)
    end do
    total = total + norm2(x)
  end do
  print *, seconds() - start, total
contains
  include 'timing.inc'
end program

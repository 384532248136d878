! Prices an option by simulating paths: RANDOM_NUMBER, LOG, COS and EXP.
program monte_carlo
  implicit none
  integer, parameter :: paths = 2000, steps = 50, batches = 50
  real(8), parameter :: rate = 0.05d0, volatility = 0.2d0, dt = 1d0 / steps, pi = acos(-1d0)
  real(8) :: price(paths), u(paths), v(paths), start, value
  integer :: batch, step, i

  start = seconds()
  value = 0
  do batch = 1, batches
    price = 100
    do step = 1, steps
      call random_number(u)
      call random_number(v)
      do i = 1, paths
        price(i) = price(i) * exp((rate - volatility**2 / 2) * dt &
                                  + volatility * sqrt(-2 * dt * log(1 - u(i))) * cos(2 * pi * v(i)))
      end do
    end do
    value = value + exp(-rate) * sum(max(price - 100, 0d0)) / (paths * batches)
  end do
  ! Generators differ, so the check is against Black and Scholes's 10.45, with ten standard errors.
  print *, seconds() - start, merge(1, 0, abs(value - 10.45d0) < 0.47d0)
contains
  include 'timing.inc'
end program

!> Numbers of about 106 bits, as sums of two doubles, and what else all of the library uses.
!>
!> The library holds the mathematical functions of device code, each bound to `ferrotran_device_`
!> and its name in C. It is compiled without contraction, so every rounding is as written. Each
!> polynomial interpolates the function that its comment names at the Chebyshev nodes.
module ferrotran_device_pairs
  use, intrinsic :: ieee_arithmetic, only: fma => ieee_fma
  implicit none

  type pair
    real(8) :: high, low = 0
  end type

  real(8), parameter :: infinity = transfer(shiftl(2047_8, 52), 1d0)
  real(8), parameter :: not_a_number = transfer(shiftl(4095_8, 51), 1d0)
  !> Adding this rounds to an integer, which then stands in the low bits.
  real(8), parameter :: rounder = 1.5d0 * 2d0**52
  type(pair), parameter :: one = pair(1d0), pi = pair(3.141592653589793d0, 1.2246467991473532d-16)
  type(pair), parameter :: half_pi = pair(pi%high / 2, pi%low / 2)
  type(pair), parameter :: log_2 = pair(0.6931471805599453d0, 2.3190468138462996d-17)

  interface operator(+)
    module procedure add
  end interface
  interface operator(-)
    module procedure subtract, negate
  end interface
  interface operator(*)
    module procedure multiply
  end interface
  interface operator(/)
    module procedure divide
  end interface

contains

  pure type(pair) function exact_sum(a, b) result(c)
    real(8), value :: a, b
    real(8) :: part
    c%high = a + b
    part = c%high - a
    c%low = (a - (c%high - part)) + (b - part)
  end function

  !> The exact sum, where `a` is the larger.
  pure type(pair) function ordered_sum(a, b) result(c)
    real(8), value :: a, b
    c%high = a + b
    c%low = b - (c%high - a)
  end function

  pure type(pair) function exact_product(a, b) result(c)
    real(8), value :: a, b
    c%high = a * b
    c%low = fma(a, b, -c%high)
  end function

  pure type(pair) function add(a, b) result(c)
    type(pair), intent(in) :: a, b
    c = exact_sum(a%high, b%high)
    c = ordered_sum(c%high, c%low + (a%low + b%low))
  end function

  pure type(pair) function negate(a)
    type(pair), intent(in) :: a
    negate = pair(-a%high, -a%low)
  end function

  pure type(pair) function subtract(a, b)
    type(pair), intent(in) :: a, b
    subtract = add(a, negate(b))
  end function

  pure type(pair) function multiply(a, b) result(c)
    type(pair), intent(in) :: a, b
    c = exact_product(a%high, b%high)
    c = ordered_sum(c%high, fma(a%high, b%low, fma(a%low, b%high, c%low)))
  end function

  pure type(pair) function divide(a, b) result(c)
    type(pair), intent(in) :: a, b
    real(8) :: q
    q = a%high / b%high
    c = ordered_sum(q, fma(-q, b%low, fma(-q, b%high, a%high) + a%low) / b%high)
  end function

  pure type(pair) function root(a)
    type(pair), intent(in) :: a
    real(8) :: r
    r = sqrt(a%high)
    root = pair(r)
    if (r > 0) root = ordered_sum(r, (fma(-r, r, a%high) + a%low) / (2 * r))
  end function

  !> For `n` from -1022 to 1023.
  pure real(8) function power_of_two(n)
    integer, value :: n
    power_of_two = transfer(shiftl(int(n + 1023, 8), 52), 1d0)
  end function

  pure logical function is_negative(x)
    real(8), value :: x
    is_negative = transfer(x, 0_8) < 0
  end function

  !> The coefficients start with that of the highest power.
  pure real(8) function polynomial(x, count, coefficients) result(p)
    real(8), value :: x
    integer, value :: count
    real(8), intent(in) :: coefficients(count)
    integer :: i
    p = coefficients(1)
    do i = 2, count
      p = fma(p, x, coefficients(i))
    end do
  end function
end module

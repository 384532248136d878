! CUDA's operations with a stated rounding: `__fadd_rz(x, y)` is `__fadd(toward_zero, x, y)`.
!
! Each rounds to nearest, finds the sign of its error exactly, and moves one step if need be. So the
! host and a GPU give the same bits. A single result is the double one, rounded the same way again.
module ferrotran_rounding
  implicit none
  intrinsic :: ieee_fma, ieee_is_finite
  integer(4), parameter :: to_nearest = 0, toward_zero = 1, up = 2, down = 3

contains

  ! The direction in which to step from `rounded`, which is less than the truth by `error`; or 0.
  attributes(device) elemental integer(4) function step(way, rounded, error) result(r)
    integer(4), value :: way
    real(8), value :: rounded, error
    r = 0
    if (error > 0 .and. (way == up .or. way == toward_zero .and. rounded < 0)) r = 1
    if (error < 0 .and. (way == down .or. way == toward_zero .and. rounded > 0)) r = -1
  end function

  ! The operands were finite, so an infinite result has overflowed.
  attributes(device) elemental real(8) function directed(way, rounded, error) result(r)
    integer(4), value :: way
    real(8), value :: rounded, error
    integer(4) :: direction
    r = rounded
    direction = step(way, rounded, merge(error, -rounded, ieee_is_finite(rounded)))
    if (direction /= 0) r = nearest(rounded, real(direction, 8))
  end function

  attributes(device) elemental real(8) function error_of_sum(x, y) result(r)
    real(8), value :: x, y
    r = merge(y - ((x + y) - x), x - ((x + y) - y), abs(x) >= abs(y))
  end function

  attributes(device) elemental logical(4) function is_ordinary(x) result(r)
    real(8), value :: x
    r = ieee_is_finite(x) .and. x /= 0
  end function

  attributes(device) elemental real(8) function __dadd(way, x, y) result(r)
    integer(4), value :: way
    real(8), value :: x, y
    r = (x + y)
    if (way == to_nearest .or. .not. (ieee_is_finite(x) .and. ieee_is_finite(y))) return
    if (r == 0 .and. way == down) r = -((-x) + (-y))
    r = directed(way, r, error_of_sum(x, y))
  end function

  attributes(device) elemental real(8) function __dsub(way, x, y) result(r)
    integer(4), value :: way
    real(8), value :: x, y
    r = __dadd(way, x, -y)
  end function

  ! The error is found from the fractions, as it could underflow.
  attributes(device) elemental real(8) function __dmul(way, x, y) result(r)
    integer(4), value :: way
    real(8), value :: x, y
    r = (x * y)
    if (way == to_nearest .or. .not. (is_ordinary(x) .and. is_ordinary(y))) return
    r = directed(way, r, ieee_fma(fraction(x), fraction(y), -scale(r, -exponent(x) - exponent(y))))
  end function

  attributes(device) elemental real(8) function __ddiv(way, x, y) result(r)
    integer(4), value :: way
    real(8), value :: x, y
    real(8) :: remainder
    r = x / y
    if (way == to_nearest .or. .not. (is_ordinary(x) .and. is_ordinary(y))) return
    remainder = ieee_fma(-scale(r, exponent(y) - exponent(x)), fraction(y), fraction(x))
    r = directed(way, r, merge(remainder, -remainder, y > 0))
  end function

  attributes(device) elemental real(8) function __drcp(way, x) result(r)
    integer(4), value :: way
    real(8), value :: x
    r = __ddiv(way, 1.0_8, x)
  end function

  attributes(device) elemental real(8) function __dsqrt(way, x) result(r)
    integer(4), value :: way
    real(8), value :: x
    r = sqrt(x)
    if (way == to_nearest .or. .not. is_ordinary(r)) return
    r = directed(way, r, ieee_fma(-fraction(r), fraction(r), scale(x, -2 * exponent(r))))
  end function

  ! By Boldo and Muller's exact error, which holds unless the product overflows or its error underflows.
  attributes(device) elemental real(8) function __fma(way, x, y, z) result(r)
    integer(4), value :: way
    real(8), value :: x, y, z
    real(8) :: high, low, rest
    r = ieee_fma(x, y, z)
    if (way == to_nearest .or. .not. all(ieee_is_finite([x, y, z]))) return
    high = (x * y)
    if (r == 0 .and. way == down) r = -ieee_fma(-x, y, -z)
    low = ieee_fma(x, y, -high)
    rest = (z + low)
    r = directed(way, r, (((high + rest) - r) + error_of_sum(high, rest)) + error_of_sum(z, low))
  end function

  attributes(device) elemental real(4) function __double2float(way, x) result(r)
    integer(4), value :: way
    real(8), value :: x
    integer(4) :: direction
    r = real(x, 4)
    if (way == to_nearest .or. .not. ieee_is_finite(x)) return
    direction = step(way, real(r, 8), x - r)
    if (direction /= 0) r = nearest(r, real(direction, 4))
  end function

  attributes(device) elemental real(4) function __fadd(way, x, y) result(r)
    integer(4), value :: way
    real(4), value :: x, y
    r = (x + y)
    if (way /= to_nearest) r = __double2float(way, __dadd(way, real(x, 8), real(y, 8)))
  end function

  attributes(device) elemental real(4) function __fsub(way, x, y) result(r)
    integer(4), value :: way
    real(4), value :: x, y
    r = (x - y)
    if (way /= to_nearest) r = __double2float(way, __dsub(way, real(x, 8), real(y, 8)))
  end function

  attributes(device) elemental real(4) function __fmul(way, x, y) result(r)
    integer(4), value :: way
    real(4), value :: x, y
    r = (x * y)
    if (way /= to_nearest) r = __double2float(way, __dmul(way, real(x, 8), real(y, 8)))
  end function

  attributes(device) elemental real(4) function __fdiv(way, x, y) result(r)
    integer(4), value :: way
    real(4), value :: x, y
    r = x / y
    if (way /= to_nearest) r = __double2float(way, __ddiv(way, real(x, 8), real(y, 8)))
  end function

  attributes(device) elemental real(4) function __frcp(way, x) result(r)
    integer(4), value :: way
    real(4), value :: x
    r = 1 / x
    if (way /= to_nearest) r = __double2float(way, __drcp(way, real(x, 8)))
  end function

  attributes(device) elemental real(4) function __fsqrt(way, x) result(r)
    integer(4), value :: way
    real(4), value :: x
    r = sqrt(x)
    if (way /= to_nearest) r = __double2float(way, __dsqrt(way, real(x, 8)))
  end function

  attributes(device) elemental real(4) function __fmaf(way, x, y, z) result(r)
    integer(4), value :: way
    real(4), value :: x, y, z
    r = ieee_fma(x, y, z)
    if (way /= to_nearest) r = __double2float(way, __fma(way, real(x, 8), real(y, 8), real(z, 8)))
  end function

  attributes(device) elemental real(8) function __ll2double(way, i) result(r)
    integer(4), value :: way
    integer(8), value :: i
    r = __dadd(way, real(i - iand(i, maskr(32, 8)), 8), real(iand(i, maskr(32, 8)), 8))
    if (i == 0) r = 0
  end function

  attributes(device) elemental real(4) function __ll2float(way, i) result(r)
    integer(4), value :: way
    integer(8), value :: i
    r = real(i, 4)
    if (way /= to_nearest) r = __double2float(way, __ll2double(way, i))
  end function

  attributes(device) elemental real(4) function __int2float(way, i) result(r)
    integer(4), value :: way
    integer(4), value :: i
    r = __double2float(way, real(i, 8))
  end function

  attributes(device) elemental real(8) function whole(way, x) result(r)
    integer(4), value :: way
    real(8), value :: x
    r = aint(x)
    if (way == to_nearest) then
      r = anint(x)
      if (abs(r - x) == 0.5_8) r = 2 * anint(x / 2)
    else
      r = r + step(way, r, x - r)
    end if
  end function

  ! A value out of range gives the nearest end of the range.
  attributes(device) elemental integer(4) function __double2int(way, x) result(r)
    integer(4), value :: way
    real(8), value :: x
    r = -huge(r) - 1
    if (x > r) r = int(min(whole(way, min(x, 2.0_8**31)), real(huge(r), 8)), 4)
  end function

  attributes(device) elemental integer(8) function __double2ll(way, x) result(r)
    integer(4), value :: way
    real(8), value :: x
    r = merge(huge(r), -huge(r) - 1, x > 0)
    if (abs(x) < 2.0_8**63) r = int(whole(way, x), 8)
  end function

  attributes(device) elemental integer(4) function __float2int(way, x) result(r)
    integer(4), value :: way
    real(4), value :: x
    r = 0
    if (x == x) r = __double2int(way, real(x, 8))
  end function

  attributes(device) elemental integer(8) function __float2ll(way, x) result(r)
    integer(4), value :: way
    real(4), value :: x
    r = __double2ll(way, real(x, 8))
  end function
end module

! A quiet comparison with a NaN raises no flag, in any kind, and is usable in a pure procedure.
program quiet_comparisons
  use ieee_arithmetic
  use iso_c_binding, only: c_long_double
  implicit none
  real(4), volatile :: single(64)
  real(c_long_double), volatile :: extended
  real(16), volatile :: quad
  logical :: raised

  single = ieee_value(0.0, ieee_quiet_nan)
  extended = ieee_value(0.0_c_long_double, ieee_quiet_nan)
  quad = ieee_value(0.0_16, ieee_quiet_nan)
  call ieee_set_flag(ieee_invalid, .false.)
  if (count(ieee_quiet_lt(single, 1.0)) /= 0) stop 1
  if (ieee_quiet_gt(extended, 1.0_c_long_double)) stop 2
  if (ieee_quiet_le(0.0_16, quad)) stop 3
  if (any(ordered(quad, 1.0_16))) stop 4
  call ieee_get_flag(ieee_invalid, raised)
  if (raised) stop 5
  quad = 2
  if (any(ordered(quad, 2.0_16) .neqv. [.false., .true., .false., .true.])) stop 6
contains
  pure function ordered(a, b)
    real(16), intent(in) :: a, b
    logical :: ordered(4)
    ordered = [ieee_quiet_lt(a, b), ieee_quiet_le(a, b), ieee_quiet_gt(a, b), ieee_quiet_ge(a, b)]
  end function
end program

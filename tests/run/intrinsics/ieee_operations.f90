program ieee_operations
  use ieee_arithmetic
  implicit none
  real(8) :: nan, infinity, one, three
  type(ieee_modes_type) :: modes
  logical :: raised

  nan = ieee_value(nan, ieee_quiet_nan)
  infinity = ieee_value(nan, ieee_positive_inf)
  if (any(ieee_rem([5.0, 7.0, -3.0, 2.0], 2.0) /= [1, -1, 1, 0])) stop 1
  if (ieee_rem(3d0, infinity) /= 3 .or. .not. ieee_is_nan(ieee_rem(infinity, 3d0))) stop 2
  if (any(ieee_rint([0.5, 1.5, -2.5, 2.6]) /= [0, 2, -2, 3])) stop 3
  if (ieee_rint(-1.1_16, ieee_down) /= -2 .or. ieee_int(2.5, ieee_away, 8) /= 3) stop 4
  if (ieee_logb(0.75) /= -1 .or. ieee_logb(0d0) /= -infinity) stop 5
  if (ieee_next_up(-infinity) /= -huge(nan) .or. ieee_next_after(1.0, 0d0) /= nearest(1.0, -1.0)) stop 6
  if (ieee_max_num(nan, 2d0) /= 2 .or. .not. ieee_is_nan(ieee_max(nan, 2d0))) stop 7
  if (ieee_min_mag(-3.0, 2.0) /= 2 .or. .not. ieee_signbit(ieee_min(0.0, -0.0))) stop 8

  call ieee_set_flag(ieee_invalid, .false.)
  if (ieee_quiet_lt(nan, 1d0)) stop 9
  call ieee_get_flag(ieee_invalid, raised)
  if (raised .or. ieee_signaling_eq(nan, 1d0)) stop 10
  call ieee_get_flag(ieee_invalid, raised)
  if (.not. raised) stop 11

  one = 1
  three = 3
  call ieee_get_modes(modes)
  call ieee_set_rounding_mode(ieee_up)
  nan = one / three
  call ieee_set_modes(modes)
  if (nan <= one / three) stop 12
end program

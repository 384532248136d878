! A procedure starts with quiet flags, and leaves its caller's modes as they were.
program ieee_state
  use ieee_arithmetic
  implicit none
  real, volatile :: x = tiny(1.0)
  type(ieee_round_type) :: mode
  logical :: flags(2), gradual

  call ieee_set_flag(ieee_overflow, .true.)
  call callee
  call ieee_get_flag([ieee_overflow, ieee_invalid], flags)
  call ieee_set_rounding_mode(ieee_down, radix=10)
  call ieee_get_rounding_mode(mode)
  if (.not. all(flags) .or. mode /= ieee_nearest) stop 1
  call ieee_set_underflow_mode(.false.)
  call ieee_get_underflow_mode(gradual)
  x = x / 2
  if (gradual .or. x /= 0) stop 2
contains
  subroutine callee
    use ieee_arithmetic
    call ieee_get_flag(ieee_overflow, flags(1))
    if (flags(1)) stop 3
    call ieee_set_flag(ieee_invalid, .true.)
    call ieee_set_rounding_mode(ieee_up)
  end subroutine
end program

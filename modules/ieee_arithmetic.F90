! The intrinsic module IEEE_ARITHMETIC. The rounding modes are those of glibc's <fenv.h>.
module ieee_arithmetic
  use, intrinsic :: ieee_exceptions
  implicit none
  private :: classified, unit_of, same_class, other_class, same_mode, other_mode
  private :: class_4, class_8, class_16, value_4, value_8, value_16
  private :: fegetround, fesetround, fegetenv, fesetenv, flush_word, flush_bit

  intrinsic :: ieee_is_nan, ieee_is_finite, ieee_is_normal, ieee_is_negative, ieee_unordered
  intrinsic :: ieee_copy_sign, ieee_scalb, ieee_fma, ieee_selected_real_kind
  intrinsic :: ieee_support_datatype, ieee_support_denormal, ieee_support_subnormal
  intrinsic :: ieee_support_divide, ieee_support_inf, ieee_support_io, ieee_support_nan
  intrinsic :: ieee_support_rounding, ieee_support_sqrt, ieee_support_standard
  intrinsic :: ieee_support_underflow_control

  intrinsic :: ieee_int, ieee_real, ieee_logb, ieee_rem, ieee_rint, ieee_signbit
  intrinsic :: ieee_next_after, ieee_next_down, ieee_next_up
  intrinsic :: ieee_max, ieee_max_mag, ieee_max_num, ieee_max_num_mag
  intrinsic :: ieee_min, ieee_min_mag, ieee_min_num, ieee_min_num_mag
  intrinsic :: ieee_quiet_eq, ieee_quiet_ge, ieee_quiet_gt, ieee_quiet_le, ieee_quiet_lt, ieee_quiet_ne
  intrinsic :: ieee_signaling_eq, ieee_signaling_ge, ieee_signaling_gt, ieee_signaling_le
  intrinsic :: ieee_signaling_lt, ieee_signaling_ne

  ! A class of numbers has a code from 1 to 4, with their sign.
  type :: ieee_class_type
    integer(4), private :: code
  end type
  type(ieee_class_type), parameter :: &
    ieee_positive_zero = ieee_class_type(1), ieee_negative_zero = ieee_class_type(-1), &
    ieee_positive_subnormal = ieee_class_type(2), ieee_negative_subnormal = ieee_class_type(-2), &
    ieee_positive_denormal = ieee_class_type(2), ieee_negative_denormal = ieee_class_type(-2), &
    ieee_positive_normal = ieee_class_type(3), ieee_negative_normal = ieee_class_type(-3), &
    ieee_positive_inf = ieee_class_type(4), ieee_negative_inf = ieee_class_type(-4), &
    ieee_quiet_nan = ieee_class_type(5), ieee_signaling_nan = ieee_class_type(6), &
    ieee_other_value = ieee_class_type(0)

  ! A mode that the processor lacks has a negative code.
  type :: ieee_round_type
    integer(4), private :: code
  end type
  type(ieee_round_type), parameter :: &
    ieee_nearest = ieee_round_type(0), ieee_down = ieee_round_type(FE_DOWNWARD), &
    ieee_up = ieee_round_type(FE_UPWARD), ieee_to_zero = ieee_round_type(FE_TOWARDZERO), &
    ieee_other = ieee_round_type(-1), ieee_away = ieee_round_type(-2)

  interface operator(==)
    module procedure same_class, same_mode
  end interface
  interface operator(/=)
    module procedure other_class, other_mode
  end interface
  interface ieee_class
    module procedure class_4, class_8, class_16
  end interface
  interface ieee_value
    module procedure value_4, value_8, value_16
  end interface
#ifdef __GFC_REAL_10__
  private :: class_10, value_10
  interface ieee_class
    module procedure class_10
  end interface
  interface ieee_value
    module procedure value_10
  end interface
#endif

  ! The place in glibc's environment of the bit that makes underflow abrupt.
  integer, parameter :: flush_word = ishft(FLUSH_TO_ZERO, -5) + 1, flush_bit = mod(FLUSH_TO_ZERO, 32)

  interface
    integer(4) function fegetenv(environment) bind(c)
      integer(4) :: environment(8)
    end function
    integer(4) function fesetenv(environment) bind(c)
      integer(4) :: environment(8)
    end function
    integer(4) function fegetround() bind(c)
    end function
    integer(4) function fesetround(mode) bind(c)
      integer(4), value :: mode
    end function
  end interface

contains

  elemental logical function same_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    same_class = a%code == b%code
  end function

  elemental logical function other_class(a, b)
    type(ieee_class_type), intent(in) :: a, b
    other_class = a%code /= b%code
  end function

  elemental logical function same_mode(a, b)
    type(ieee_round_type), intent(in) :: a, b
    same_mode = a%code == b%code
  end function

  elemental logical function other_mode(a, b)
    type(ieee_round_type), intent(in) :: a, b
    other_mode = a%code /= b%code
  end function

  ! `leading` is the bit after the exponent, which is set in a quiet NaN.
  pure type(ieee_class_type) function classified(nan, leading, finite, normal, zero, negative)
    logical, intent(in) :: nan, leading, finite, normal, zero, negative
    if (nan) then
      classified = merge(ieee_quiet_nan, ieee_signaling_nan, leading)
    else
      classified%code = merge(merge(merge(1, 3, zero), 2, normal), 4, finite)
      if (negative) classified%code = -classified%code
    end if
  end function

  elemental type(ieee_class_type) function class_4(x)
    real(4), intent(in) :: x
    class_4 = classified(ieee_is_nan(x), btest(transfer(x, 0_4), digits(x) - 2), &
      ieee_is_finite(x), ieee_is_normal(x), x == 0, ieee_is_negative(x))
  end function

  elemental type(ieee_class_type) function class_8(x)
    real(8), intent(in) :: x
    class_8 = classified(ieee_is_nan(x), btest(transfer(x, 0_8), digits(x) - 2), &
      ieee_is_finite(x), ieee_is_normal(x), x == 0, ieee_is_negative(x))
  end function

#ifdef __GFC_REAL_10__
  elemental type(ieee_class_type) function class_10(x)
    real(10), intent(in) :: x
    class_10 = classified(ieee_is_nan(x), btest(transfer(x, 0_16), digits(x) - 2), &
      ieee_is_finite(x), ieee_is_normal(x), x == 0, ieee_is_negative(x))
  end function
#endif

  elemental type(ieee_class_type) function class_16(x)
    real(16), intent(in) :: x
    class_16 = classified(ieee_is_nan(x), btest(transfer(x, 0_16), digits(x) - 2), &
      ieee_is_finite(x), ieee_is_normal(x), x == 0, ieee_is_negative(x))
  end function

  ! A value of a class, but 1 or -1 for a subnormal one, and a quiet NaN for a signalling one.
  pure real(4) function unit_of(class)
    type(ieee_class_type), intent(in) :: class
    select case (abs(class%code))
    case (1)
      unit_of = 0
    case (2, 3)
      unit_of = 1
    case (4)
      unit_of = real(z'7F800000', 4)
    case default
      unit_of = real(z'7FC00000', 4)
    end select
    if (class%code < 0) unit_of = -unit_of
  end function

  elemental real(4) function value_4(x, class) result(y)
    real(4), intent(in) :: x
    type(ieee_class_type), intent(in) :: class
    y = unit_of(class)
    if (abs(class%code) == 2) y = sign(tiny(x) / 2, y)
    if (class%code == 6) y = transfer(ieor(transfer(y, 0_4), shiftl(3_4, digits(x) - 3)), y)
  end function

  elemental real(8) function value_8(x, class) result(y)
    real(8), intent(in) :: x
    type(ieee_class_type), intent(in) :: class
    y = unit_of(class)
    if (abs(class%code) == 2) y = sign(tiny(x) / 2, y)
    if (class%code == 6) y = transfer(ieor(transfer(y, 0_8), shiftl(3_8, digits(x) - 3)), y)
  end function

#ifdef __GFC_REAL_10__
  elemental real(10) function value_10(x, class) result(y)
    real(10), intent(in) :: x
    type(ieee_class_type), intent(in) :: class
    y = unit_of(class)
    if (abs(class%code) == 2) y = sign(tiny(x) / 2, y)
    if (class%code == 6) y = transfer(ieor(transfer(y, 0_16), shiftl(3_16, digits(x) - 3)), y)
  end function
#endif

  elemental real(16) function value_16(x, class) result(y)
    real(16), intent(in) :: x
    type(ieee_class_type), intent(in) :: class
    y = unit_of(class)
    if (abs(class%code) == 2) y = sign(tiny(x) / 2, y)
    if (class%code == 6) y = transfer(ieor(transfer(y, 0_16), shiftl(3_16, digits(x) - 3)), y)
  end function

  ! Every real kind has radix 2, so another radix has no mode.
  subroutine ieee_get_rounding_mode(round_value, radix)
    type(ieee_round_type), intent(out) :: round_value
    integer, intent(in), optional :: radix
    round_value = ieee_other
    if (present(radix)) then
      if (radix /= 2) return
    end if
    round_value%code = fegetround()
  end subroutine

  subroutine ieee_set_rounding_mode(round_value, radix)
    type(ieee_round_type), intent(in) :: round_value
    integer, intent(in), optional :: radix
    if (present(radix)) then
      if (radix /= 2) return
    end if
    if (fesetround(round_value%code) /= 0) error stop 'this rounding mode is not supported'
  end subroutine

  subroutine ieee_get_underflow_mode(gradual)
    logical, intent(out) :: gradual
    integer(4) :: environment(8), ignored
    ignored = fegetenv(environment)
    gradual = .not. btest(environment(flush_word), flush_bit)
  end subroutine

  subroutine ieee_set_underflow_mode(gradual)
    logical, intent(in) :: gradual
    integer(4) :: environment(8), ignored
    ignored = fegetenv(environment)
    call mvbits(merge(0_4, 1_4, gradual), 0, 1, environment(flush_word), flush_bit)
    ignored = fesetenv(environment)
  end subroutine
end module

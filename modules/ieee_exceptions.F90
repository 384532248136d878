! The intrinsic module IEEE_EXCEPTIONS, on glibc's <fenv.h>.
module ieee_exceptions
  implicit none
  private
  public :: ieee_flag_type, ieee_status_type, ieee_invalid, ieee_divide_by_zero, ieee_overflow
  public :: ieee_underflow, ieee_inexact, ieee_usual, ieee_all
  public :: ieee_get_flag, ieee_set_flag, ieee_get_halting_mode, ieee_set_halting_mode
  public :: ieee_get_status, ieee_set_status, ieee_support_flag, ieee_support_halting
  intrinsic :: ieee_support_flag, ieee_support_halting
  public :: ieee_modes_type, ieee_get_modes, ieee_set_modes

  type :: ieee_flag_type
    integer(4), private :: bit
  end type
  type :: ieee_modes_type
    integer(4), private :: modes(8) = 0
  end type
  type :: ieee_status_type
    integer(4), private :: environment(8) = 0
  end type

  type(ieee_flag_type), parameter :: &
    ieee_invalid = ieee_flag_type(FE_INVALID), ieee_divide_by_zero = ieee_flag_type(FE_DIVBYZERO), &
    ieee_overflow = ieee_flag_type(FE_OVERFLOW), ieee_underflow = ieee_flag_type(FE_UNDERFLOW), &
    ieee_inexact = ieee_flag_type(FE_INEXACT)
  type(ieee_flag_type), parameter :: &
    ieee_usual(3) = [ieee_overflow, ieee_divide_by_zero, ieee_invalid], &
    ieee_all(5) = [ieee_usual, ieee_underflow, ieee_inexact]

  abstract interface
    integer(4) function on_flags(bits) bind(c)
      integer(4), value :: bits
    end function
    integer(4) function on_environment(environment) bind(c)
      integer(4) :: environment(8)
    end function
  end interface
  procedure(on_flags) :: fetestexcept, feclearexcept, fesetexcept, feenableexcept, fedisableexcept
  procedure(on_environment) :: fegetenv, fesetenv, fegetmode, fesetmode
  interface
    integer(4) function fegetexcept() bind(c)
    end function
  end interface

contains

  impure elemental subroutine ieee_get_flag(flag, flag_value)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(out) :: flag_value
    flag_value = fetestexcept(flag%bit) /= 0
  end subroutine

  impure elemental subroutine ieee_set_flag(flag, flag_value)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(in) :: flag_value
    integer(4) :: ignored
    if (flag_value) then
      ignored = fesetexcept(flag%bit)
    else
      ignored = feclearexcept(flag%bit)
    end if
  end subroutine

  impure elemental subroutine ieee_get_halting_mode(flag, halting)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(out) :: halting
    halting = iand(fegetexcept(), flag%bit) /= 0
  end subroutine

  impure elemental subroutine ieee_set_halting_mode(flag, halting)
    type(ieee_flag_type), intent(in) :: flag
    logical, intent(in) :: halting
    integer(4) :: ignored
    if (halting) then
      ignored = feenableexcept(flag%bit)
    else
      ignored = fedisableexcept(flag%bit)
    end if
  end subroutine

  subroutine ieee_get_modes(modes)
    type(ieee_modes_type), intent(out) :: modes
    integer(4) :: ignored
    ignored = fegetmode(modes%modes)
  end subroutine

  subroutine ieee_set_modes(modes)
    type(ieee_modes_type), intent(in) :: modes
    integer(4) :: ignored
    ignored = fesetmode(modes%modes)
  end subroutine

  subroutine ieee_get_status(status_value)
    type(ieee_status_type), intent(out) :: status_value
    integer(4) :: ignored
    ignored = fegetenv(status_value%environment)
  end subroutine

  subroutine ieee_set_status(status_value)
    type(ieee_status_type), intent(in) :: status_value
    integer(4) :: ignored
    ignored = fesetenv(status_value%environment)
  end subroutine
end module

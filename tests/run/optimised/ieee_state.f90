! flags: -fopenmp
! Arithmetic stays between the calls that set modes and read flags, in every kind.
module plain
contains
  pure real function ratio(a, b)
    real, intent(in) :: a, b
    ratio = a / b
  end function
end module

module careful
  use ieee_arithmetic
  implicit none
contains
  subroutine guarded(x, y)
    real :: x(:), y(:)
    where (y /= 0) x = x / y
  end subroutine

  ! The module's USE is enough for the caller to get its mode and flags back.
  real function rounded_up(a, b)
    real :: a, b
    logical :: raised
    call ieee_get_flag(ieee_overflow, raised)
    if (raised) error stop 'not quiet on entry'
    call ieee_set_rounding_mode(ieee_up)
    rounded_up = a / b
  end function
end module

use plain
use careful
implicit none
type(ieee_round_type) :: mode
real :: one = 1, three = 3, big, unused, x(64), y(64), r4(2), called(2)
real(8) :: r8(2), from_integer(2)
real(selected_real_kind(18)) :: r10(2)
real(16) :: r16(2)
real(2) :: half
complex :: z(2)
integer(8) :: odd = 2_8**60 + 1
integer(16) :: wide
integer :: i
logical :: raised(3)

do i = 1, 2
  call ieee_set_rounding_mode(merge(ieee_down, ieee_up, i == 1))
  r4(i) = one / three
  r8(i) = sqrt(real(three, 8))
  r10(i) = real(one, kind(r10)) / three
  r16(i) = real(one, 16) / three
  z(i) = cmplx(one, one) / three
  called(i) = ratio(one, three)
  from_integer(i) = odd
end do
call ieee_set_rounding_mode(ieee_nearest)
if (r4(1) >= r4(2) .or. r8(1) >= r8(2) .or. r10(1) >= r10(2) .or. r16(1) >= r16(2)) error stop 1
if (z(1)%im >= z(2)%im .or. called(1) >= called(2) .or. from_integer(1) >= from_integer(2)) error stop 2
half = three
wide = half * half
if (real(wide) /= 9 .or. abs(exp(z(1) - z(1)) - 1) > 0) error stop 3

big = huge(big)
call ieee_set_flag(ieee_all, .false.)
unused = big * big
call ieee_get_flag(ieee_usual, raised)
if (any(raised .neqv. [.true., .false., .false.])) error stop 4
unused = rounded_up(one, three)
call ieee_get_rounding_mode(mode)
call ieee_get_flag(ieee_usual, raised)
if (mode /= ieee_nearest .or. .not. raised(1)) error stop 5

x = 1
y = [(mod(i, 2), i = 1, 64)]
call ieee_set_flag(ieee_all, .false.)
call guarded(x, y)
call ieee_get_flag(ieee_usual, raised)
if (any(raised)) error stop 6
unused = ratio(one, y(2))
call ieee_get_flag(ieee_usual, raised)
if (.not. raised(2)) error stop 7
unused = ieee_value(one, ieee_quiet_nan)
call ieee_set_flag(ieee_all, .false.)
if (unused == one .or. ieee_quiet_lt(unused, one) .or. ieee_is_finite(unused) .or. one > three) error stop 9
call ieee_get_flag(ieee_usual, raised)
if (any(raised) .or. unused < one) error stop 10
call ieee_get_flag(ieee_usual, raised)
if (.not. raised(3)) error stop 11

!$omp parallel private(r4) num_threads(2)
call ieee_set_rounding_mode(ieee_down)
r4(1) = one / three
call ieee_set_rounding_mode(ieee_up)
r4(2) = one / three
call ieee_set_rounding_mode(ieee_nearest)
if (r4(1) >= r4(2)) error stop 8
!$omp end parallel
end

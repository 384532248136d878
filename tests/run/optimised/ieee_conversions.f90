! hosts: x86_64 aarch64
! Where flags are read, conversions stay in place, and keep every bit of every kind.
program ieee_conversions
  use ieee_arithmetic
  implicit none
  integer(1), volatile :: small = -5
  integer(2), volatile :: short = -300
  integer(16), volatile :: wide = -3 * 2_16**100
  real(2), volatile :: half
  real(4), volatile :: single
  real(8), volatile :: double
  real(16), volatile :: quad
  complex(16), volatile :: pair
  logical :: raised

  single = wide
  double = wide
  quad = wide
  pair = wide
  if (single /= -3 * 2.0**100 .or. double /= single .or. quad /= single .or. pair /= single) error stop 1
  if (any([int(single, 16), int(double, 16), nint(quad, 16), int(pair, 16)] /= wide)) error stop 2
  half = small
  quad = short
  if (int(half, 1) /= -5 .or. int(quad, 2) /= -300 .or. half * quad /= 1500) error stop 3
  call ieee_get_flag(ieee_invalid, raised)
  if (raised) error stop 4
end program

! flags: -freal-4-real-8 -finteger-4-integer-8
! Stated kinds are promoted too, but not those inside intrinsic modules.
program promoted_kinds
  use, intrinsic :: ieee_arithmetic
  implicit none
  real(4) :: a
  real*4 :: b
  complex*8 :: z
  integer(4) :: n
  integer(2) :: small
  double precision :: d
  if (any([kind(a), kind(b), kind(z), kind(d), kind(0.1), kind(0.1_4)] /= 8)) error stop 1
  if (any([kind(n), kind(1), kind(1_4), kind(.true.)] /= 8) .or. kind(small) /= 2) error stop 2
  a = 0.1_4
  if (a /= 0.1d0) error stop 3
  if (ieee_class(a) /= ieee_positive_normal) error stop 4
end program

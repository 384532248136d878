! Exact results at the edges of the elemental functions.
program elemental
  implicit none
  real(8), volatile :: x
  integer, volatile :: i
  integer(16) :: big
  complex(16) :: z

  x = -2.5
  if (any([nint(x), int(x), floor(x), ceiling(x)] /= [-3, -2, -3, -2])) stop 1
  if (mod(x, 2d0) /= -0.5 .or. modulo(x, 2d0) /= 1.5 .or. sign(1d0, x * 0) /= -1) stop 2
  if (exponent(x) /= 2 .or. fraction(x) /= -0.625 .or. nearest(x, 1.0) - x /= spacing(x)) stop 3
  i = -7
  if (mod(i, 3) /= -1 .or. modulo(i, 3) /= 2 .or. i**(-1) /= 0 .or. (-1)**i /= -1) stop 4
  if (ishft(i, -28) /= 15 .or. ishft(i, i + 39) /= 0 .or. ishftc(i, 1, 4) /= -13) stop 5
  big = 2_16**(100 - i)
  if (leadz(big) /= 20 .or. real(big, 16) /= 2.0_16**107) stop 6
  z = sqrt(cmplx(i + 3, 0, 16))
  if (z /= (0, 2) .or. z**2 /= -4) stop 7

  x = 30
  if (any([sind(x), cosd(3 * x), cosd(-2 * x), sind(7 * x), tand(1.5 * x)] /= [0.5, 0., 0.5, -0.5, 1.])) stop 8
  if (sind(180.) /= 0 .or. acosd(0.5d0) /= 60 .or. abs(atan2d(x, -x) - 135) > 1d-13) stop 9
  if (selected_logical_kind(i + 16) /= 2 .or. selected_real_kind(-i) /= 8) stop 10

  if (paired(1.0) /= (1, 0) .or. paired(1.0, 2d0) /= (1, 2)) stop 11
  if (largest(1_8) /= 2 .or. largest(1_8, 5) /= 5) stop 12
contains
  complex function paired(re, im)
    real, intent(in) :: re
    real(8), intent(in), optional :: im
    paired = cmplx(re, im)
  end function

  integer(8) function largest(a, c)
    integer(8), intent(in) :: a
    integer, intent(in), optional :: c
    largest = max(a, 2_8, c)
  end function
end program

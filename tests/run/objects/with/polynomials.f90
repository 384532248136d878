module polynomials
  implicit none
  private
  integer, parameter :: wide = 8
  type, public :: polynomial(k, degree)
    integer, kind :: k = wide
    integer, len :: degree
    real(k) :: terms(0:degree) = 1
    character(degree) :: label = 'abcdef'
  contains
    procedure, private :: at_4, at_8
    generic :: at => at_4, at_8
  end type
  type(polynomial(degree=2)), public :: shared
contains
  real function at_4(p, x)
    class(polynomial(4, *)), intent(in) :: p
    real, intent(in) :: x
    integer :: i
    at_4 = sum([(p%terms(i) * x**i, i = 0, p%degree)])
  end function
  real(wide) function at_8(p, x)
    class(polynomial(wide, *)), intent(in) :: p
    real(wide), intent(in) :: x
    at_8 = -sum(p%terms) * x
  end function
end module

module generics
  implicit none
  interface area
    module procedure of_circle, of_square
  end interface
  interface mixed
    module procedure of_circle, reset
  end interface
  interface operator(.next.)
    module procedure advance
  end interface
  interface assignment(=)
    module procedure reset
  end interface
contains
  real function of_circle(radius)
    real, intent(in) :: radius
    of_circle = 3.14 * radius**2
  end function
  real function of_square(side)
    real, intent(in) :: side
    of_square = side**2
  end function
  integer function advance(i)
    integer, intent(inout) :: i
    advance = i + 1
  end function
  subroutine reset(i)
    integer, intent(out) :: i
    i = 0
  end subroutine
end module

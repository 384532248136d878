! Mistakes with arrays as bounds, enumerations and SIMPLE.
module fortran_2023
  implicit none
  enumeration type :: colour
    enumerator :: red, green
  end enumeration type
  enumeration type :: size
    enumerator :: small
  end enumeration type
  type, extends(colour) :: shade
  end type
  class(colour), allocatable :: any_colour
  real, rank(16), allocatable :: deep
  real, rank(2) :: shapeless
  real :: uneven([1, 1]:[2, 2, 2])
  integer :: shared
contains
  subroutine mistakes(a, at)
    real :: a(2, 2)
    integer :: at(:)
    type(colour) :: paint
    a(@at) = 1
    a(@1, 1) = 1
    a(@[1, 1, 1]) = 1
    paint = 1
    paint = colour(3)
    if (paint == small) return
    select case (paint)
    case (1)
    end select
  end subroutine

  simple integer function uses_outside(i)
    integer, intent(in) :: i
    uses_outside = shared + only_pure(i)
  end function

  pure integer function only_pure(i)
    integer, intent(in) :: i
    only_pure = i
  end function
end module

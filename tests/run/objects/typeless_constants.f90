! Where CLASS(*) gives it no type, a BOZ constant is an integer and a Hollerith one a string.
program typeless_constants
  implicit none
  type box
    class(*), allocatable :: content
  end type
  class(*), allocatable :: anything
  type(box) :: boxed
  anything = z'ff'
  boxed = box(z'10')
  if (.not. (allocated(anything) .and. allocated(boxed%content))) error stop 1
  if (measure(anything) /= 255 .or. measure(boxed%content) /= 16) error stop 2
  if (measure(b'101') /= 5 .or. measure(3habc) /= 3) error stop 3
  print '(i0)', measure(o'17')
contains
  integer function measure(x)
    class(*), intent(in) :: x
    measure = -1
    select type (x)
    type is (integer)
      measure = x
    type is (character(*))
      measure = len(x)
    end select
  end function
end program

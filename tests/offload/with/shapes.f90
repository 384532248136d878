module shapes
  implicit none
  integer :: unit = 1
  !$acc declare copyin(unit)

  type, abstract :: shape
    integer :: copies = 1
  contains
    procedure(measure), deferred :: area
    procedure :: total
  end type

  type, extends(shape) :: square
    integer :: side
  contains
    procedure :: area => area_of_square
  end type

  abstract interface
    integer function measure(this)
      import
      class(shape), intent(in) :: this
    end function
  end interface
contains
  integer function total(this)
    !$acc routine seq
    class(shape), intent(in) :: this
    total = this%copies * this%area()
  end function

  integer function area_of_square(this)
    !$acc routine seq
    class(square), intent(in) :: this
    area_of_square = unit * this%side**2
  end function

  ! The object gets this file's record of its type.
  subroutine make_square(made, side)
    class(shape), allocatable, intent(out) :: made
    integer, intent(in) :: side
    made = square(2, side)
  end subroutine
end module

module shapes
  implicit none
  !> The kind of all reals.
  integer, parameter :: WP = kind(1d0)

  type, abstract :: shape
    integer :: n = 0 !< How many corners it has.
  contains
    procedure(measure), deferred :: area
  end type shape

  type, extends(shape) :: square
    real(WP) :: side
  contains
    procedure :: area => square_area
    procedure :: grow
  end type square

  type tally
    integer :: n
    integer, private :: hidden = 0
  end type tally

  abstract interface
    real(WP) function measure(self, scale)
      import :: shape, WP
      class(shape), intent(in) :: self
      real(WP), intent(in), optional :: scale
    end function measure
  end interface

  interface twice
    module procedure twice_integer, twice_real
  end interface twice

  interface
    module subroutine report(total)
      integer, intent(in) :: total
    end subroutine report
  end interface
contains
  real(WP) function square_area(self, scale)
    class(square), intent(in) :: self
    real(WP), intent(in), optional :: scale
    square_area = self%side**2
    if (present(scale)) square_area = square_area * scale
  end function square_area

  !> Makes a square larger.
  !! It stays a square.
  subroutine grow(self, factor, limit)
    class(square), intent(inout) :: self
    real(WP), intent(in) :: factor !< Of the side.
    real(WP), intent(in), optional :: limit
    self%side = self%side * factor
    if (present(limit)) self%side = min(self%side, limit)
  end subroutine grow

  integer function twice_integer(x)
    integer, intent(in) :: x
    twice_integer = 2 * x
  end function twice_integer

  real(WP) function twice_real(x)
    real(WP), intent(in) :: x
    twice_real = 2 * x
  end function twice_real
end module shapes

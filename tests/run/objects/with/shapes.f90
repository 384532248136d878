module shapes
  implicit none
  private
  public :: shape, circle, square, make

  type, abstract :: shape
    character(:), allocatable :: label
    integer :: tag = 7
  contains
    procedure(measure), deferred :: area
    procedure, nopass :: family
    procedure, non_overridable :: twice
    procedure, private :: by_integer, by_real, secret
    procedure :: reveal
    procedure, pass(self), private :: scaled_from_left
    generic :: scaled => by_integer, by_real
    generic :: operator(*) => by_integer, scaled_from_left
  end type

  type, extends(shape) :: circle
    real :: radius = 1
  contains
    procedure :: area => circle_area
    procedure, nopass :: family => round
  end type

  type, extends(shape) :: square
    real, allocatable :: sides(:)
  contains
    procedure :: area => square_area
  end type

  abstract interface
    elemental real function measure(self)
      import :: shape
      class(shape), intent(in) :: self
    end function
  end interface
contains
  elemental real function circle_area(self)
    class(circle), intent(in) :: self
    circle_area = 3 * self%radius**2
  end function
  elemental real function square_area(self)
    class(square), intent(in) :: self
    square_area = product(self%sides)
  end function
  character(5) function family()
    family = 'plain'
  end function
  character(5) function round()
    round = 'round'
  end function
  real function twice(self)
    class(shape), intent(in) :: self
    twice = 2 * self%area()
  end function
  real function by_integer(self, factor)
    class(shape), intent(in) :: self
    integer, intent(in) :: factor
    by_integer = self%area() * factor
  end function
  real function by_real(self, factor)
    class(shape), intent(in) :: self
    real, intent(in) :: factor
    by_real = -self%area() * factor
  end function
  real function scaled_from_left(factor, self)
    integer, intent(in) :: factor
    class(shape), intent(in) :: self
    scaled_from_left = 100 * factor + self%area()
  end function
  integer function secret(self)
    class(shape), intent(in) :: self
    secret = self%tag
  end function
  integer function reveal(self)
    class(shape), intent(in) :: self
    reveal = self%secret()
  end function
  function make(is_round) result(made)
    logical, intent(in) :: is_round
    class(shape), allocatable :: made
    if (is_round) then
      made = circle('made', radius=2.0)
    else
      allocate (made, source=square('made', sides=[2.0, 5.0]))
    end if
  end function
end module

! Compiled by release 0.1.0. It has one of each kind of thing that a module file records.
module library
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private
  public :: wp, primes, title, origin, red, green, calls, samples, grid, shared_total, settings
  public :: point, figure, circle, buffer, scaled, operator(+), weighted, describe, apply, twice

  integer, parameter :: wp = kind(1d0), primes(0:3) = [2, 3, 5, 7]
  character(*), parameter :: title = 'first release'
  enum, bind(c)
    enumerator :: red = 4, green
  end enum

  type point
    real(wp) :: x = 1, y = 2
  end type
  type(point), parameter :: origin = point(0, 0)

  type, abstract :: figure
    character(:), allocatable :: name
  contains
    procedure(measure), deferred :: area
  end type

  type, extends(figure) :: circle
    real(wp) :: radius = 1
  contains
    procedure :: area => circle_area
    final :: forget
  end type

  type buffer(k)
    integer, kind :: k = 4
    integer(k) :: items(3) = 9
  end type

  abstract interface
    real(wp) function measure(self)
      import
      class(figure), intent(in) :: self
    end function
  end interface

  interface scaled
    module procedure scaled_integer, scaled_real
  end interface
  interface operator(+)
    module procedure add_points
  end interface

  integer, protected :: calls = 0
  real(wp), allocatable :: samples(:, :)
  integer, target :: grid(-1:1) = [10, 20, 30]
  integer :: shared_total
  common /totals/ shared_total
  namelist /settings/ grid
contains
  real(wp) function circle_area(self)
    class(circle), intent(in) :: self
    circle_area = 3 * self%radius**2
  end function

  subroutine forget(self)
    type(circle), intent(inout) :: self
    calls = calls + 1
  end subroutine

  elemental integer function scaled_integer(n)
    integer, intent(in) :: n
    scaled_integer = 10 * n
  end function

  elemental real(wp) function scaled_real(x)
    real(wp), value :: x
    scaled_real = x / 2
  end function

  type(point) function add_points(a, b)
    type(point), intent(in) :: a, b
    add_points = point(a%x + b%x, a%y + b%y)
  end function

  function weighted(values, weight) result(products)
    real(wp), intent(in) :: values(:)
    real(wp), intent(in), optional :: weight
    real(wp) :: products(size(values))
    products = values
    if (present(weight)) products = weight * values
    allocate (samples(2, size(values)), source=4.0_wp)
    shared_total = size(values)
  end function

  function describe(shape) result(text)
    class(figure), intent(in) :: shape
    character(:), allocatable :: text
    character(40) :: line
    write (line, '(a, 1x, f0.1)') shape%name, shape%area()
    print '(a)', trim(line)
    text = trim(line)
  end function

  integer function apply(action, n)
    interface
      integer function action(n)
        integer, intent(in) :: n
      end function
    end interface
    integer, intent(in) :: n
    apply = action(n)
  end function

  integer(c_int) function twice(n) bind(c, name='library_twice')
    integer(c_int), value :: n
    twice = 2 * n
  end function
end module

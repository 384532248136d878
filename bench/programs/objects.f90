! Runge-Kutta steps on an abstract system, with a state that owns its memory and has operators.
module systems
  implicit none
  type state
    real(8), allocatable :: x(:)
  end type
  type, abstract :: system
  contains
    procedure(slope_of), deferred :: slope
    procedure :: advance
  end type
  type, extends(system) :: ring
    real(8) :: forcing = 1.5d0
  contains
    procedure :: slope => ring_slope
  end type
  abstract interface
    type(state) function slope_of(self, y)
      import
      class(system), intent(in) :: self
      type(state), intent(in) :: y
    end function
  end interface
  interface operator(+)
    module procedure plus
  end interface
  interface operator(*)
    module procedure scaled
  end interface
contains
  type(state) function plus(a, b)
    type(state), intent(in) :: a, b
    plus%x = a%x + b%x
  end function

  type(state) function scaled(factor, a)
    real(8), intent(in) :: factor
    type(state), intent(in) :: a
    scaled%x = factor * a%x
  end function

  type(state) function ring_slope(self, y)
    class(ring), intent(in) :: self
    type(state), intent(in) :: y
    ring_slope%x = (cshift(y%x, 1) - cshift(y%x, -2)) * cshift(y%x, -1) - y%x + self%forcing
  end function

  subroutine advance(self, y, dt)
    class(system), intent(in) :: self
    type(state), intent(inout) :: y
    real(8), intent(in) :: dt
    type(state) :: k1, k2, k3, k4
    k1 = self%slope(y)
    k2 = self%slope(y + (dt / 2) * k1)
    k3 = self%slope(y + (dt / 2) * k2)
    k4 = self%slope(y + dt * k3)
    y = y + (dt / 6) * (k1 + 2d0 * (k2 + k3) + k4)
  end subroutine
end module

program objects
  use systems
  implicit none
  class(system), allocatable :: model
  type(state) :: y
  real(8) :: start
  integer :: i

  allocate (ring :: model)
  y%x = [(sin(real(i, 8)), i=1, 40)]
  start = seconds()
  do i = 1, 150000
    call model%advance(y, 1d-4)
  end do
  print *, seconds() - start, sum(y%x**2)
contains
  include 'timing.inc'
end program

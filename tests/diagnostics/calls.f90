module tools
  implicit none
  interface show
    module procedure show_real, show_row, show_pair
  end interface
contains
  subroutine show_real(x)
    real, intent(in) :: x
  end subroutine
  subroutine show_row(x)
    integer, intent(in) :: x(:)
  end subroutine
  subroutine show_pair(x, y)
    integer, intent(in) :: x, y
  end subroutine
  subroutine fetch(value, into)
    real(8), intent(out) :: value
    real, allocatable, optional :: into(:)
  end subroutine
  real function plane(x, y)
    real, intent(in) :: x, y
    plane = x + y
  end function
  subroutine integrate(f)
    interface
      real function f(x)
        real, intent(in) :: x
      end function
    end interface
  end subroutine
end module

program calls
  use tools
  real :: single, fixed(2)
  real(8) :: double
  call show(1)
  call fetch(single)
  call fetch(1d0)
  call fetch(double, fixed)
  call fetch()
  call show_real(1.0, 2.0)
  call show_pair(x=1, 2)
  call plane(1.0, 2.0)
  single = show_real(1.0)
  call integrate(plane)
  call elsewhere(x=1)
  single = total(2)
  call twice(1)
  call whole(fixed)
  call greet()
end program

integer function total(n)
  total = n
end function

integer function twice(n)
  twice = 2 * n
end function

subroutine whole(a)
  real :: a(:)
end subroutine

subroutine greet(name)
  character(*), optional :: name
end subroutine

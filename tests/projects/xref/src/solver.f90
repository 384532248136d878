module solver
  implicit none
  real(8) :: flux = 2
  type cell
    real(8) :: dt
  end type
  interface scaled
    module procedure scaled_integer, scaled_real
  end interface
contains
  subroutine advance(u, dt)
    real(8), intent(in) :: dt
    real(8) :: u(:)
    !$acc kernels copyin(flux)
    u = u + dt*flux
    !$acc end kernels
  end subroutine advance
  integer function scaled_integer(n)
    integer :: n
    scaled_integer = 2 * n
  end function
  real(8) function scaled_real(x)
    real(8) :: x
    scaled_real = 2 * x
  end function
end module

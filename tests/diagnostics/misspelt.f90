module shapes
  use iso_fortran_env, only: real46
  implicit none
  integer, parameter :: wp = kind(1d0)
  type :: circle
    real :: radius
  contains
    procedure :: enlarge
  end type
  interface
    subroutine outside(x)
      real(wp) :: x
    end subroutine
  end interface
contains
  subroutine enlarge(self, factor)
    class(circle) :: self
    real :: factor, heights(3)
    type(cirlce) :: other
    self%raduis = 1
    call self%enlagre(2.0)
    call self%enlarge(factr=2.0)
    factor = sqr(2.0)
    hieghts(1) = 0
  end subroutine
end module

subroutine strict()
  implicit none (type, external)
  external :: report
  call reprot()
end subroutine

program misspelt
  use iso_c_bindings
end program

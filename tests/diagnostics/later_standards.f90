! What needs Fortran 2003 or later, and is missing, is refused by name.
module later_standards
  use ieee_arithmetic
  use iso_fortran_env, only: team_type
  implicit none
  type matrix(n)
    integer, len :: n
  end type
  integer :: shared[*]
contains
  real function area(x)
    real :: x(..)
    area = ieee_rem(1.0, 2.0) + this_image()
  end function
end module

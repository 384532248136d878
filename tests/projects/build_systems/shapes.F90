module shapes
  implicit none
#include "sides.h"
contains
  integer function perimeter(side)
    integer, intent(in) :: side
    perimeter = SIDES * side
  end function
end module

subroutine announce(n)
  use shapes
  print '(a, i0)', 'perimeter ', perimeter(n)
end subroutine

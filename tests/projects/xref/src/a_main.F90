program flow
  use solver, only: step => advance, scaled, cell
  implicit none
#include "sizes.h"
  real(8) :: dt, u(cells) ! dt in a comment
  type(cell) :: c
  dt = 0.5
  u = 1
  c%dt = scaled(2)
  call step(u, &
            dt)
#ifdef VERBOSE
  print *, 'dt is', scaled(dt)
#endif
  print *, 'dt'
end program flow

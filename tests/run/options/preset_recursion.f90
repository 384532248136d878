! flags: -finit-integer=7 -fcheck=no-recursion
! Each call has its own large variables, and they start with the preset, as in gfortran.
module nesting
contains
  subroutine descend(depth)
    integer, intent(in) :: depth
    integer :: table(50000)
    if (any(table /= 7)) error stop 1
    table = depth
    if (depth > 0) call again(depth - 1)
    if (any(table /= depth)) error stop 2
  end subroutine

  subroutine again(depth)
    integer, intent(in) :: depth
    call descend(depth)
  end subroutine
end module

use nesting
call descend(3)
call descend(1)
end

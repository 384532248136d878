! flags: -finit-integer=7 -fcheck=no-recursion
! A recursive call has its own large variables, which start with the preset. The outermost call's
! get it only once, as in gfortran.
module nesting
contains
  subroutine descend(depth, expected)
    integer, intent(in) :: depth, expected
    integer :: table(50000)
    if (any(table /= expected)) error stop 1
    table = depth
    if (depth > 0) call again(depth - 1)
    if (any(table /= depth)) error stop 2
  end subroutine

  subroutine again(depth)
    integer, intent(in) :: depth
    call descend(depth, 7)
  end subroutine
end module

use nesting
call descend(3, 7)
call descend(1, 3)
end

! flags: -fcheck=no-recursion
! Since Fortran 2018 any procedure may recurse, and each call has its own large variables.
module nesting
  implicit none
  abstract interface
    integer function step(depth)
      integer, intent(in) :: depth
    end function
  end interface
contains
  integer function through(callback, depth) result(total)
    procedure(step) :: callback
    integer, intent(in) :: depth
    integer :: table(50000), overlaid(50000), last
    equivalence (overlaid(50000), last)
    table = depth
    overlaid = depth
    total = 0
    if (depth > 0) total = callback(depth - 1)
    block
      character(100000) :: text
      write (text, *) depth
      if (depth == 3) total = total + callback(1)
      read (text, *) table(1)
    end block
    total = total + ends()
  contains
    integer function ends()
      ends = table(1) + table(size(table)) + last - depth
    end function
  end function

  integer function again(depth)
    integer, intent(in) :: depth
    again = through(again_too, depth)
  end function

  integer function again_too(depth)
    integer, intent(in) :: depth
    again_too = again(depth)
  end function
end module

! Old programs rely on such a variable keeping its value, through any entry.
subroutine put(n)
  integer :: store(50000)
  store(7) = n
  return
entry get(n)
  n = store(7)
end

use nesting
integer :: n
if (again(3) /= 2 * (3 + 2 + 1) + 2) error stop 1
call put(5)
call get(n)
if (n /= 5) error stop 2
end

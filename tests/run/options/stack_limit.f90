! flags: -fmax-stack-var-size=400000
! An array within the limit is on the stack, so each active call has its own.
program stack_limit
  if (outer(2) /= 2) error stop
end program
function outer(depth)
  real :: work(90000)
  integer :: depth
  work = depth
  if (depth > 0) call again(depth - 1)
  outer = work(depth + 1)
end function
subroutine again(depth)
  integer :: depth
  if (outer(depth) /= depth) error stop
end subroutine

! flags: -fopenacc
! recursive: length
! The default stack takes some hundreds of calls.
program deep_recursion
  implicit none
  integer :: next(400), lengths(2), i
  next = [(i + 1, i = 1, 399), 0]
  !$acc parallel loop
  do i = 1, 2
    lengths(i) = length(next, i)
  end do
  if (any(lengths /= [400, 399])) error stop
contains
  recursive integer function length(next, node) result(count)
    !$acc routine seq
    integer, intent(in) :: next(*), node
    integer :: ones(12)
    ones = 1
    count = 0
    if (next(node) /= 0) count = length(next, next(node))
    count = count + ones(mod(count, 12) + 1)
  end function
end program

! Slips of the hand, and habits from other languages.
program habits
  intger :: i
  x = 2 ^ 3
  x += 1
  point.x = 1
  solve(x)
  if (i = 1) stop
  if (a && b) stop
  if (a || b) stop
  while (x > 0)
  print * x
  do i = 1:10
  end do
  if (x > 0) then
  elif (x < 0) then
  end if
end program

subroutine late(x)
  x = 1
  integer :: i
end subroutine

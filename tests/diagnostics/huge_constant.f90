! A huge constant costs nothing until the program needs it in memory.
program huge_constant
  implicit none
  integer, parameter :: sevens(10_8**12) = 7
  integer :: i
  print *, sevens(5), size(sevens, kind=8)
  read *, i
  print *, sevens(i)
end program

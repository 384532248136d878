program undeclared
  implicit none
  integer :: total
  totl = 1
end program

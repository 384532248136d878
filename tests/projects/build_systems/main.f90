program main
  use shapes
  implicit none
  integer, external :: twice
  call announce(twice(perimeter(1)))
end program

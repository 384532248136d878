subroutine solve
  implicit none
  include 'width.txt'
  integer :: idle
  print *, ORDER + width
end subroutine

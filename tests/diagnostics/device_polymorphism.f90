! flags: -fopenacc
module boxes
  implicit none
  type :: box
    integer :: width = 1
  end type
contains
  subroutine copy(from)
    !$acc routine seq
    class(box), intent(in) :: from
    class(box), allocatable :: made
    allocate(made, source=from)
  end subroutine
end module

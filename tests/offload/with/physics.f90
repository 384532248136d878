module physics
  implicit none
  real :: gravity = 10
  real, allocatable :: mass(:)
  !$acc declare copyin(gravity) create(mass)
contains
  real function weight(i)
    !$acc routine seq
    integer, intent(in) :: i
    real, external :: halve
    weight = halve(mass(i)) * gravity
  end function

  subroutine accumulate(row)
    !$acc routine vector
    real, intent(inout) :: row(:)
    real :: copy(size(row))
    integer :: i
    copy = row
    !$acc loop vector
    do i = 2, size(row)
      row(i) = copy(i - 1) + copy(i)
    end do
  end subroutine
end module

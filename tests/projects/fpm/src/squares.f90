module squares
  implicit none
  integer, parameter :: power = 2
contains
  integer function total(n)
    integer, intent(in) :: n
    integer :: i
    total = sum([(i**power, i = 1, n)])
  end function
end module

! Zeros take no room in the object file, but other initial values do.
module huge_initial_value
  implicit none
  type cell
    real :: weight = 1
  end type
  integer :: zeros(10_8**12) = 0
  integer :: sevens(10_8**12) = 7
  type(cell) :: cells(10_8**12)
end module

! flags: -std=f95
module old
  use iso_fortran_env, only: int32
  interface swap
    procedure swap_reals
  end interface
  type pair
    real :: left, right
  end type
contains
  subroutine swap_reals(a, b)
    real :: a, b
    integer, allocatable :: scalar
    type(integer) :: n
    type(pair) :: both
    logical :: flag
    real :: list(2)
    list = [a, b]
    both = pair(left=a, right=b)
    n = z'ff'
    n = flag
    a = list(b)
  contains
  end subroutine
end module

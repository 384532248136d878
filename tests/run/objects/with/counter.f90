module counter
  implicit none
  private
  public :: tally, repeated

  type :: tally
    integer, private :: count = 0
  contains
    procedure :: add
  end type
  integer :: step = 2

  interface
    integer module function add(self)
      class(tally), intent(inout) :: self
    end function
    module function repeated(items, n) result(all)
      integer, intent(in) :: n, items(n)
      integer :: all(2 * n)
    end function
  end interface
end module

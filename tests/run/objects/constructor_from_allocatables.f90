! Allocatables, allocated or not, given for polymorphic components of a constructor.
type base
  integer :: n = 1
end type
type, extends(base) :: child
  real, allocatable :: extra(:)
end type
type box
  class(*), allocatable :: any
  class(base), allocatable :: one, many(:)
end type
call check
contains
  subroutine check
    type(box) :: full, copy
    type(child), allocatable :: plain, plains(:)
    integer, allocatable :: number
    copy = box(full%any, full%one, full%many)
    if (allocated(copy%any) .or. allocated(copy%one) .or. allocated(copy%many)) error stop 1
    number = 4
    plain = child(2, [1., 2.])
    allocate (plains(0:1), source=plain)
    full = box(number, plain, plains)
    copy = box(full%any, full%one, full%many)
    if (.not. same_type_as(copy%one, plain) .or. lbound(copy%many, 1) /= 0) error stop 2
    if (transfer(copy%any, 0) /= 4 .or. copy%many(1)%n /= 2) error stop 3
  end subroutine
end

program assumed_rank
  implicit none
  type :: base
    integer :: n = 3
  end type
  type, extends(base) :: child
    integer, allocatable :: list(:)
  end type
  integer :: grid(0:3, 2), i
  integer, allocatable :: one, row(:)
  type(child) :: pair(2)

  grid = reshape([(i, i=1, 8)], [4, 2])
  if (total(5) /= 5 .or. total(grid(::2, 2)) /= 12 .or. total(grid) /= 36) error stop 1
  call inquire(grid(::2, :))
  if (any(grid(:, 1) /= [0, 2, 0, 4])) error stop 2
  call open_ended(grid)
  call fill(one)
  call fill(row)
  call fill(row)
  if (one /= 1 .or. any(row /= [2, 3]) .or. lbound(row, 1) /= -1) error stop 3
  pair(2) = child(9, [1])
  if (last(pair) /= 9 .or. last(pair(1)) /= 3 .or. last() /= 0) error stop 4
  call reset(pair)
  if (pair(2)%n /= 3 .or. allocated(pair(2)%list)) error stop 5
  if (length(['abc', 'def']) /= 3) error stop 6
contains
  integer function total(x)
    integer, intent(in) :: x(..)
    select rank (y => x)
    rank (0)
      total = y
    rank (1)
      total = sum(y)
    rank (*)
      total = -y(2)
    rank default
      total = 18 * rank(y)
    end select
  end function
  subroutine inquire(x)
    integer :: x(..)
    if (rank(x) /= 2 .or. size(x) /= 4 .or. size(x, 2) /= 2 .or. is_contiguous(x)) error stop 11
    if (size(shape(x)) /= 2 .or. any(lbound(x) /= 1) .or. any(ubound(x) /= 2)) error stop 12
    call clear(x)
  end subroutine
  subroutine clear(x)
    integer, contiguous :: x(..)
    if (.not. is_contiguous(x)) error stop 13
    select rank (x)
    rank (2)
      x(:, 1) = 0
    end select
  end subroutine
  subroutine open_ended(x)
    integer :: x(2, *)
    if (total(x) /= -2) error stop 14
  end subroutine
  subroutine fill(x)
    integer, allocatable, intent(out) :: x(..)
    if (allocated(x)) error stop 15
    select rank (x)
    rank (0)
      x = 1
    rank (1)
      allocate (x(-1:0), source=[2, 3])
    end select
  end subroutine
  integer function last(x)
    class(base), optional :: x(..)
    last = 0
    if (.not. present(x)) return
    if (.not. same_type_as(x, pair)) error stop 16
    select rank (x)
    rank (0)
      last = x%n
    rank (1)
      last = x(size(x))%n
    end select
  end function
  subroutine reset(x)
    class(*), intent(out) :: x(..)
  end subroutine
  integer function length(x)
    character(*) :: x(..)
    length = len(x)
  end function
end program

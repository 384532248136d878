! flags: -fdo-concurrent=device
! DO CONCURRENT brings what it uses to the device, or else runs on the host.
module model
  implicit none
  type row
    integer, allocatable :: cells(:)
    integer, pointer :: view(:) => null()
  end type
  type grid
    integer :: count = 3
    type(row) :: edge
    type(row), allocatable :: rows(:)
  contains
    procedure :: scale
  end type
  type, extends(row) :: labelled_row
    integer :: label = 0
  end type
  type node
    integer :: value
    type(node), pointer :: next => null()
  end type
  type(row) :: constants
  integer, allocatable :: offsets(:)
contains
  pure integer function shifted(i)
    integer, intent(in) :: i
    shifted = offsets(i) + constants%cells(i)
  end function

  pure integer function total(r)
    class(row), intent(in) :: r
    total = sum(r%cells)
  end function

  pure integer function doubled(i)
    integer, intent(in) :: i
    doubled = same() + same()
  contains
    pure integer function same()
      same = i
    end function
  end function

  subroutine scale(self, factor)
    class(grid), intent(inout) :: self
    integer, intent(in) :: factor
    integer :: i
    do concurrent (i = 1:self%count)
      self%edge%cells(i) = factor * self%edge%cells(i)
    end do
  end subroutine

  subroutine subtract(left, right, difference)
    integer, intent(in) :: left(:), right(:)
    integer, intent(out) :: difference(:)
    integer :: i
    do concurrent (i = 1:size(difference))
      difference(i) = right(i) - left(i)
    end do
  end subroutine

  subroutine add(n, x, extra)
    integer, intent(in) :: n
    integer, intent(inout) :: x(*)
    type(row), intent(in), optional :: extra
    integer :: i
    do concurrent (i = 1:n)
      x(i) = x(i) + 1
      if (present(extra)) x(i) = x(i) + extra%cells(i)
    end do
  end subroutine
end module

program concurrent_data
  use model
  implicit none
  type(grid) :: g
  type(labelled_row) :: labelled
  class(row), allocatable :: any_rows(:)
  type(node), target :: nodes(3)
  integer, target :: store(9)
  integer :: r(3), i, j, shift
  character(2) :: texts(3)
  real(16) :: wide(3)

  g%edge%cells = [1, 2, 3]
  do concurrent (i = 1:3)
    g%edge%cells(i) = g%edge%cells(i) + g%count
    if (allocated(g%rows)) g%rows(i)%cells(1) = 0
  end do
  if (any(g%edge%cells /= [4, 5, 6])) error stop 1

  allocate (g%rows(4))
  store = 0
  do j = 1, 3
    g%rows(j)%cells = [(i * j, i = 1, j)]
    g%rows(j)%view => store(3 * j - 2:3 * j)
  end do
  do concurrent (j = 1:3, i = 1:3)
    associate (this => g%rows(j))
      this%view(i) = this%cells(min(i, j))
    end associate
  end do
  if (any(store /= [1, 1, 1, 2, 4, 4, 3, 6, 9])) error stop 2

  ! The pointers lead into an array that the loop names too.
  do concurrent (j = 1:3)
    g%rows(j)%view(1) = total(g%rows(j)) + store(3 * j)
  end do
  if (any(store(::3) /= [2, 10, 27])) error stop 3

  do j = 1, 3
    g%rows(j)%view => store(j:j + 1)
  end do
  do concurrent (j = 1:3)
    r(j) = sum(g%rows(j)%view)
  end do
  if (any(r /= store(1:3) + store(2:4))) error stop 14
  g%edge%view => store(2:4)
  do concurrent (i = 1:3)
    g%edge%view(i) = store(i + 4) + g%edge%view(i)
  end do
  if (any(store(2:4) /= [5, 5, 37])) error stop 15

  do j = 1, 2
    offsets = [(10 * j, i = 1, 2 + j)]
    constants%cells = [1, 2, 3]
    do concurrent (i = 1:3)
      r(i) = shifted(i)
    end do
    if (any(r /= 10 * j + [1, 2, 3])) error stop 4
  end do

  call add(3, r)
  call add(3, r, constants)
  if (any(r /= [24, 26, 28])) error stop 5

  do concurrent (i = 1:command_argument_count() + 3)
    r(i) = i
  end do
  if (any(r /= [1, 2, 3])) error stop 6

  call g%scale(2)
  if (any(g%edge%cells /= [8, 10, 12])) error stop 7

  labelled%cells = [5, 6]
  allocate (any_rows(3), source=labelled)
  any_rows(2)%cells = 1
  do concurrent (i = 1:3)
    r(i) = total(labelled) + total(any_rows(i))
  end do
  if (any(r /= [22, 13, 22])) error stop 11
  do concurrent (i = 1:3)
    select type (this => any_rows(i))
    type is (labelled_row)
      this%label = i
      r(i) = this%label
    end select
  end do
  if (any(r /= [1, 2, 3])) error stop 12

  ! The arguments overlap.
  store = [(i * i, i = 1, 9)]
  call subtract(store(1:3), store(2:4), r)
  if (any(r /= [3, 5, 7])) error stop 13

  do concurrent (j = 1:3)
    g%rows(j)%cells = [g%rows(j)%cells, j]
  end do
  if (any([(size(g%rows(j)%cells), j = 1, 3)] /= [2, 3, 4])) error stop 8

  do concurrent (i = 1:3)
    nodes(i)%value = i
    nodes(i)%next => nodes(mod(i, 3) + 1)
  end do
  do concurrent (i = 1:3)
    r(i) = nodes(i)%next%next%value
  end do
  if (any(r /= [3, 1, 2])) error stop 9

  shift = 5
  do concurrent (i = 1:3)
    write (texts(i), '(i2)') i
  end do
  do concurrent (i = 1:3)
    wide(i) = i / 3.0_16
  end do
  do concurrent (i = 1:3)
    r(i) = with_shift(doubled(i)) - i
  end do
  if (texts(2) /= ' 2' .or. wide(3) /= 1 .or. any(r /= [6, 7, 8])) error stop 10
contains
  pure integer function with_shift(i)
    integer, intent(in) :: i
    with_shift = i + shift
  end function
end program

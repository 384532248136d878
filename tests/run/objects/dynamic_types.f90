program dynamic_types
  implicit none
  type :: base
    integer :: n = 1
  end type
  type, extends(base) :: child
    integer, allocatable :: list(:)
  end type
  type :: node
    class(*), allocatable :: value
    class(node), allocatable :: next
  end type
  call unlimited
  call allocation
  call lists
contains
  function describe(x) result(text)
    class(*), intent(in) :: x
    character(12) :: text
    select type (x)
    type is (integer)
      write (text, '(a, i0)') 'i', x
    type is (integer(8))
      text = 'long'
    type is (real)
      write (text, '(a, f3.1)') 'r', x
    type is (character(*))
      write (text, '(a, i0)') x, len(x)
    class is (base)
      write (text, '(a, i0)') 'b', x%n
    class default
      text = 'other'
    end select
  end function

  subroutine unlimited
    class(*), allocatable :: x, xs(:, :)
    class(*), pointer :: p
    character(3), target :: word = 'abc'
    if (describe(1 + 2) /= 'i3' .or. describe(2_8) /= 'long' .or. describe(.true.) /= 'other') error stop 1
    x = 2.5
    if (describe(x) /= 'r2.5' .or. storage_size(x) /= 32) error stop 2
    x = 4
    if (describe(x) /= 'i4') error stop 3
    x = word // 'de'
    p => word(2:)
    if (describe(x) /= 'abcde5' .or. describe(p) /= 'bc2') error stop 4
    x = child(9, [1])
    if (describe(x) /= 'b9') error stop 5
    allocate (character(2) :: xs(2, 0:1))
    select type (xs)
    type is (character(*))
      xs = 'xyz'
      xs(2, 1) = 'q'
    end select
    xs = transpose(cshift(xs, 1))
    if (describe(xs(2, 0)) /= 'q 2' .or. describe(xs(1, 1)) /= 'xy2') error stop 6
  end subroutine

  subroutine allocation
    class(base), allocatable, target :: a, b, row(:)
    class(base), pointer :: p
    type(child), allocatable :: plain
    type(base) :: sliced
    if (.not. same_type_as(a, sliced)) error stop 11
    allocate (child :: a)
    allocate (b, mold=a)
    if (.not. same_type_as(a, b) .or. same_type_as(a, sliced) .or. b%n /= 1) error stop 12
    if (.not. extends_type_of(a, sliced) .or. extends_type_of(sliced, a)) error stop 13
    plain = child(5, [1, 2])
    call move_alloc(plain, a)
    p => a
    b = a
    call move_alloc(b, a)
    a = a
    sliced = a
    if (allocated(plain) .or. allocated(b) .or. sliced%n /= 5) error stop 14
    allocate (row(3), source=a)
    call reset(row(2))
    p => row(3)
    if (any(row%n /= [5, 1, 5]) .or. .not. associated(p, row(3))) error stop 15
    row = pack(row, row%n == 5)
    select type (last => row(size(row)))
    type is (child)
      if (any(last%list /= [1, 2]) .or. size(row) /= 2) error stop 16
    class default
      error stop 17
    end select
    row = [row, sliced]
    if (.not. same_type_as(row, sliced) .or. size(row) /= 3) error stop 18
  end subroutine

  subroutine reset(x)
    class(base), intent(out) :: x
  end subroutine

  subroutine lists
    type(node) :: head, copy
    head = node(1, node('two', node(3.0)))
    copy = head
    head = head%next
    copy%next%next%next = copy
    if (describe(head%value) /= 'two3' .or. describe(copy%next%next%next%value) /= 'i1') error stop 21
  end subroutine
end program

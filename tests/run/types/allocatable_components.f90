! Copies are deep, and everything is freed exactly once on every way out.
module trees
  implicit none
  type leaf
    character(:), allocatable :: name
    real, allocatable :: weights(:)
    integer :: age = 3
  end type
  type tree
    type(leaf), allocatable :: leaves(:)
    type(leaf) :: top
  end type
contains
  function sprout(name, n) result(new)
    character(*), intent(in) :: name
    integer, intent(in) :: n
    type(leaf) :: new
    integer :: i
    new = leaf(name, [(real(i), i = 1, n)])
  end function

  function grown(n) result(leaves)
    integer, intent(in) :: n
    type(leaf), allocatable :: leaves(:)
    integer :: i
    leaves = [(sprout(repeat('x', i), i), i = 1, n)]
  end function

  elemental type(leaf) function aged(old)
    type(leaf), intent(in) :: old
    aged = old
    aged%age = old%age + 1
  end function

  subroutine fell(t)
    type(tree), intent(out) :: t
    if (allocated(t%leaves) .or. allocated(t%top%name) .or. t%top%age /= 3) stop 1
  end subroutine

  subroutine exercise
    type(tree) :: a, b
    type(leaf), allocatable :: moved(:)
    integer(8) :: counts(-1:0) = 1
    integer, allocatable :: missing(:)
    integer :: i
    a = tree(grown(3), sprout('top', 0))
    b = a
    a%leaves(2)%weights = 0
    if (any(b%leaves(2)%weights /= [1, 2])) stop 2
    b%leaves = [aged(b%leaves(3:1:-1)), a%top]
    if (b%leaves(1)%name /= 'xxx' .or. any(b%leaves%age /= [4, 4, 4, 3])) stop 3
    b%leaves(2:) = b%leaves(:3)
    b%leaves = cshift(pack(b%leaves, b%leaves%age == 4), 2)
    if (b%leaves(1)%name /= 'xx') stop 4
    where (a%leaves%age == 3) a%leaves = b%leaves(2:)
    forall (i = 1:3) a%leaves(i) = a%leaves(4 - i)
    if (a%leaves(3)%name /= 'x') stop 5
    call move_alloc(a%leaves, moved)
    if (allocated(a%leaves) .or. size(moved) /= 3) stop 6
    a%top = leaf(null(), counts)
    if (allocated(a%top%name) .or. lbound(a%top%weights, 1) /= -1) stop 7
    a%top = leaf('bare', missing)
    if (allocated(a%top%weights)) stop 12
    call fell(b)
    do i = 1, 3
      block
        type(leaf) :: scratch
        scratch = moved(i)
        if (i == 1) cycle
        if (size(grown(i)) == 2) return
      end block
    end do
    stop 8
  end subroutine
end module

program allocatable_components
  use trees
  implicit none
  integer, allocatable :: a(:)
  integer :: status
  character(50) :: message
  call exercise
  deallocate(a, stat=status, errmsg=message)
  if (status == 0 .or. message /= 'Attempt to deallocate an unallocated object') stop 9
  allocate(a(huge(1_8)), stat=status, errmsg=message)
  if (status == 0 .or. message /= 'Insufficient virtual memory') stop 10
  allocate(a(2), source=7)
  allocate(a(3), stat=status, errmsg=message)
  if (status == 0 .or. message /= 'Attempt to allocate an allocated object' .or. size(a) /= 2) stop 11
end program

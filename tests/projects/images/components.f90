! Allocatable and pointer components, which lie anywhere in their image, and allocatable coarrays.
module owners
  implicit none
  type leaf
    integer, allocatable :: values(:)
  end type
  type tree
    real, allocatable :: sizes(:, :)
    integer, allocatable :: count
    character(:), allocatable :: name
    type(leaf), allocatable :: leaves(:)
    integer, pointer :: seen(:) => null()
  end type
  type holder
    integer, allocatable :: cells(:)[:]
    integer, allocatable :: note
  end type
  type mortal
    integer :: mark = 5
  contains
    final :: bury
  end type
  integer :: burials = 0
contains
  subroutine bury(object)
    type(mortal), intent(inout) :: object
    burials = burials + object%mark
  end subroutine
end module

program components
  use owners
  implicit none
  type(tree) :: own[*], fetched
  type(holder) :: first, second
  integer, target :: ring(4)[*]
  integer, allocatable :: from(:)[:], to(:)[:], got(:)
  integer :: me, next, last, i, status
  character(80) :: message

  me = this_image()
  next = modulo(me, num_images()) + 1
  last = modulo(me - 2, num_images()) + 1
  allocate (own%sizes(-1:me, 2), source=real(me))
  own%name = repeat('x', me)
  own%leaves = [(leaf(spread(i*me, 1, i)), i=1, 3)]
  if (mod(me, 2) == 0) own%count = me
  sync all
  call check(all(lbound(own[next]%sizes) == [-1, 1]) .and. size(own[next]%sizes, 1) == next + 2, 'bounds')
  call check(allocated(own[next]%count) .eqv. mod(next, 2) == 0, 'ALLOCATED')
  call check(.not. associated(own[next]%seen), 'ASSOCIATED')
  call check(len(own[next]%name) == next .and. own[next]%name == repeat('x', next), 'a deferred length')
  call check(own[next]%leaves(3)%values(2) == 3*next, 'a component of a component')
  call check(has_value(own[next]%count) .eqv. mod(next, 2) == 0, 'an optional argument')
  got = own[next]%leaves(2)%values
  call check(size(got) == 2 .and. all(got == 2*next), 'an allocatable gets the shape')
  fetched = own[next]
  sync all
  own[next]%sizes(0, :) = [5, 6]
  own[next]%leaves(3)%values(3:1:-2) = [-1, -2]
  own[next]%name(1:1) = 'y'
  sync all
  call check(all(own%sizes(0, :) == [5, 6]) .and. own%sizes(1, 1) == me, 'a put to a component')
  call check(all(own%leaves(3)%values == [-2, 3*me, -1]) .and. own%name(1:1) == 'y', 'deeper puts')
  call check(all(fetched%leaves(3)%values == 3*next) .and. fetched%name == repeat('x', next), 'a deep copy')
  call check(lbound(fetched%sizes, 1) == -1 .and. (allocated(fetched%count) .eqv. mod(next, 2) == 0), 'its bounds')

  call on_the_stack()
  ring = 0
  own%seen => ring
  sync all
  i = own[next]%seen(1)
  ring(1)[next] = i + 3
  own[next]%seen(2) = own[next]%seen(1) + 1
  call check(ring(2)[next] == 4, 'one variable by two routes')
  sync all
  call check(all(ring == [3, 4, 0, 0]), 'a pointer to a coarray')

  allocate (from(2)[0:*], source=me)
  call check(from(2)[next - 1] == next, 'ALLOCATE synchronises after SOURCE=')
  call move_alloc(from, to, stat=status)
  call check(status == 0 .and. .not. allocated(from) .and. to(1)[last - 1] == last, 'MOVE_ALLOC')
  allocate (from(2_8**50)[*], stat=status, errmsg=message)
  call check(status > 0 .and. .not. allocated(from) .and. index(message, 'Cannot allocate') == 1, 'no room')
  do i = 1, 6
    call scoped(7**i*50)
  end do
  call check(burials == 6*5, 'each is finalised once')

  allocate (first%cells(2)[*], second%cells(2)[*], source=me)
  first%cells = 10*me
  first%note = 3
  if (me == 1) second = first
  sync all
  call check(second%cells(2)[1] == 10, 'assignment keeps a coarray component in its place')
  call check(allocated(second%note) .eqv. me == 1, 'and copies the others')
contains
  include 'check.inc'

  logical function has_value(value)
    integer, intent(in), optional :: value
    has_value = present(value)
  end function

  subroutine on_the_stack()
    integer, target :: local(6)
    local = [(me*i, i=1, 6)]
    own%seen => local(6:1:-2)
    sync all
    call check(all(own[next]%seen == [6, 4, 2]*next), 'a pointer to the stack')
    own[next]%seen(2) = 0
    sync all
    call check(all(local == [1, 2, 3, 0, 5, 6]*me), 'a put through it')
  end subroutine

  subroutine scoped(length)
    integer, intent(in) :: length
    integer(1), allocatable :: bytes(:)[:]
    type(mortal), allocatable :: object[:]
    allocate (bytes(length)[*], object[*])
    bytes(length) = int(me, 1)
    sync all
    call check(bytes(length)[next] == next .and. object[next]%mark == 5, 'a local coarray')
  end subroutine
end program

module traced
  implicit none
  character(:), allocatable :: log

  type :: leaf
    character :: name = '-'
  contains
    final :: end_leaf, end_row
  end type
  type, extends(leaf) :: branch
    type(leaf) :: part
    type(leaf), allocatable :: extra
  contains
    final :: end_branch
  end type
  type :: counted
    integer :: copies = 0
  contains
    procedure :: copy
    generic :: assignment(=) => copy
  end type
  type :: wrapper
    type(counted) :: one, two(2)
    class(counted), allocatable :: more
    integer, allocatable :: plain(:)
  end type
contains
  subroutine end_leaf(it)
    type(leaf), intent(inout) :: it
    log = log // it%name
  end subroutine
  subroutine end_row(it)
    type(leaf), intent(inout) :: it(:)
    log = log // '[' // it(1)%name // it(size(it))%name // ']'
  end subroutine
  impure elemental subroutine end_branch(it)
    type(branch), intent(inout) :: it
    log = log // '^'
  end subroutine
  elemental subroutine copy(to, from)
    class(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%copies = from%copies + 1
  end subroutine
  function made(name)
    character, intent(in) :: name
    type(leaf) :: made
    made%name = name
  end function
  subroutine overwrite(it)
    class(leaf), intent(out) :: it
  end subroutine
  subroutine expect(text)
    character(*), intent(in) :: text
    if (log /= text) error stop log // ' is not ' // text
    log = ''
  end subroutine
end module

program finalisation
  use traced
  implicit none
  type(leaf) :: kept
  class(leaf), allocatable :: any, row(:), grid(:, :)
  type(leaf), pointer :: p
  type(wrapper) :: a, b

  log = ''
  block
    type(branch) :: local
    type(leaf), save :: saved
    local%name = 'a'
    local%part%name = 'b'
    local%extra = leaf('c')
    call expect('')
  end block
  call expect('^bca')
  kept = made('f')
  call expect('-f')
  call overwrite(kept)
  call expect('f')
  allocate (p, source=leaf('p'))
  deallocate (p)
  call expect('p')

  any = branch('x', leaf('y'))
  call expect('')
  any = leaf('z')
  call expect('^yx')
  any = leaf('w')
  deallocate (any)
  call expect('zw')
  allocate (branch :: row(2), grid(1, 1))
  row%name = ['1', '2']
  deallocate (row, grid)
  call expect('^^--[12]^-')

  allocate (a%more)
  a%plain = [1, 2]
  b = a
  a = b
  if (a%one%copies /= 2 .or. a%two(2)%copies /= 2 .or. a%more%copies /= 2) error stop 1
  if (sum(b%plain) /= 3) error stop 2
end program

program main
  use wrapper
  use library, only: total, handle
  use handles, only: count
  implicit none
  type sample
    complex :: value
    integer :: tag
  end type
  type(sample) :: samples(3) = [sample((1, 2), 7), sample((3, 4), 8), sample((5, 6), 9)]
  type(handle) :: h
  type(node), target :: chain, link
  type(leaf) :: made
  class(node), allocatable :: any_node
  type(c_ptr) :: address
  real(8), target :: a(3, 4)
  character(3) :: words(3) = ['one', 'two', 'six']
  character(40) :: line = '&settings own=6 /'
  integer :: i

  call check(third == -1d0 / 3 .and. smallest * 4 == tiny(1d0) .and. wide == 1 / 7.0_16, 'reals')
  call check(z == (1.5, 2e-30) .and. text == "it's\(" // achar(10) // char(200), 'complex, text')
  call check(flags(0) .and. .not. flags(1) .and. grid(2, 2) == -huge(1_8), 'arrays')
  call check(all(both == [handle(1), handle('ab')]) .and. h%id == 3, 'structures')
  h = 4
  call check(h .eq. .next. handle(), 'assignment')
  call check(-h < h .and. h .ge. h .and. .not. -h >= h, 'operators')

  count = count + 1
  read (line, nml=settings)
  call check(tally == 8 .and. labelled == 11 .and. own == 6, 'variables')

  a = reshape([(i, i = 1, 12)], shape(a))
  call check(total(a(2, :)) == 26 .and. total(a(:2, 3:1:-1)) == 3, 'sections')
  call check(total(a(:, 1), weights=a(3:1:-1, 1)) == 13 .and. total(a(2:1, 1)) == 0, 'optional')
  call double(samples(3:1:-2)%value)
  call check(all(samples%value == [(2, 4), (3, 4), (10, 12)]), 'strides that are not whole')
  call shout(words(::2)(:2), '!')
  call check(all(words == ['o!e', 'two', 's!x']), 'strings')
  call check(elements(a) == 212 .and. elements(h) == 1, 'assumed rank')
  call check(padded('x', 2) // '|' == '**x**|', 'string result')
  call check(all(reversed(samples%tag) == [9, 8, 7]), 'array result')
  call check(size(centred(2)) == 5 .and. sum(centred(3)**2) == 28, 'a negated bound')
  call keep(a, address)
  call check(c_associated(address, c_loc(a)), 'unchecked argument')

  first = 100
  tail = 200
  current => square
  call check(apply(square, 3) == 318 .and. apply(square, 3, 2) == 320, 'callbacks, COMMON')
  chain%next => link
  chain%step => square
  made = fresh(chain)
  call check(made%weight == 3 .and. made%names(2) == 'ab' .and. made%owner%id == 3, 'layout')
  allocate (any_node, source=made)
  select type (any_node)
  type is (leaf)
    call check(any_node%owner == handle(3), 'dynamic type')
  class default
    error stop 'dynamic type'
  end select
contains
  integer function square(n)
    integer, intent(in) :: n
    square = n * n
  end function

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine
end program

! Compiled by gfortran.
module handles
  implicit none
  type, bind(c) :: handle
    integer :: id = 3
  end type
  integer :: count = 7
end module

module library
  use handles, tally => count
  use iso_c_binding, only: c_ptr, c_null_ptr, c_loc, c_associated, c_int
  implicit none
  real(8), parameter :: third = -1d0 / 3, smallest = tiny(1d0) / 4
  real(16), parameter :: wide = 1 / 7.0_16
  complex, parameter :: z = (1.5, 2e-30)
  character(*), parameter :: text = "it's\(" // achar(10) // char(200)
  logical, parameter :: flags(0:1) = [.true., .false.]
  integer(8), parameter :: grid(2, 2) = reshape([1_8, 2_8, 3_8, -huge(1_8)], [2, 2])
  type(handle), parameter :: both(2) = [handle(1), handle(2)]
  integer :: first, tail, own = 5
  real(8) :: middle(2)
  common /shared/ first, middle, tail
  integer(c_int), bind(c, name='Labelled'), protected :: labelled = 11
  namelist /settings/ own
  abstract interface
    integer function rule(n)
      integer, intent(in) :: n
    end function
  end interface
  procedure(rule), pointer :: current => null()
  type node
    integer(1) :: mark = 1
    real(8) :: weight = 2
    character(3) :: names(2) = 'ab'
    type(node), pointer :: next => null()
    procedure(rule), pointer, nopass :: step => null()
    type(c_ptr) :: context = c_null_ptr
    integer, private :: secret = 0
  end type
  type, extends(node) :: leaf
    type(handle) :: owner
  end type
  interface handle
    module procedure from_text
  end interface
  interface total
    module procedure total_1, total_2, total_any
  end interface
  interface operator(==)
    module procedure same
  end interface
  interface operator(.lt.)
    module procedure before
  end interface
  interface operator(>=)
    module procedure not_before
  end interface
  interface operator(-)
    module procedure negated
  end interface
  interface operator(.next.)
    module procedure following
  end interface
  interface assignment(=)
    module procedure set
  end interface

  ! What cannot be used does not spoil the rest.
  real, allocatable :: table(:)
  type owner
    real, allocatable :: values(:)
  end type
contains
  type(handle) function from_text(digits)
    character(*), intent(in) :: digits
    from_text = handle(len(digits))
  end function
  elemental logical function same(a, b)
    type(handle), intent(in) :: a, b
    same = a%id == b%id
  end function
  logical function before(a, b)
    type(handle), intent(in) :: a, b
    before = a%id < b%id
  end function
  logical function not_before(a, b)
    type(handle), intent(in) :: a, b
    not_before = a%id >= b%id
  end function
  type(handle) function negated(a)
    type(handle), intent(in) :: a
    negated%id = -a%id
  end function
  type(handle) function following(a)
    type(handle), intent(in) :: a
    following%id = a%id + 1
  end function
  subroutine set(a, id)
    type(handle), intent(out) :: a
    integer, intent(in) :: id
    a%id = id
  end subroutine
  real(8) function total_1(a, weights)
    real(8), intent(in) :: a(:)
    real(8), intent(in), optional :: weights(0:)
    total_1 = sum(a)
    if (present(weights)) total_1 = sum(a * weights) + weights(0)
  end function
  real(8) function total_2(a)
    real(8), intent(in) :: a(:, :)
    total_2 = sum(a(:, size(a, 2)))
  end function
  real(8) function total_any(a, b, c)
    class(*), intent(in) :: a, b, c
    total_any = 0
  end function
  subroutine double(a)
    complex, intent(inout) :: a(:)
    a = 2 * a
  end subroutine
  subroutine shout(words, mark)
    character(*), intent(inout) :: words(:)
    character, value :: mark
    words(:)(len(words):) = mark
  end subroutine
  integer function elements(a)
    type(*), intent(in) :: a(..)
    elements = 100 * rank(a) + size(a)
  end function
  function padded(word, n)
    character(*), intent(in) :: word
    integer, intent(in) :: n
    character(len(word) + 2 * n) :: padded
    padded = repeat('*', n) // word // repeat('*', n)
  end function
  function centred(n)
    integer, intent(in) :: n
    integer :: centred(-n:n), i
    centred = [(i, i = -n, n)]
  end function
  function reversed(a) result(b)
    integer, intent(in) :: a(:)
    integer :: b(size(a))
    b = a(size(a):1:-1)
  end function
  integer function apply(f, n, bonus)
    procedure(rule) :: f
    integer, value :: n
    integer, value, optional :: bonus
    apply = f(n) + current(n) + first + tail
    if (present(bonus)) apply = apply + bonus
  end function
  function fresh(chain) result(new)
    type(node), intent(in) :: chain
    type(leaf) :: new
    new%weight = chain%next%weight + chain%step(1)
  end function
  subroutine keep(buffer, address)
    !GCC$ attributes no_arg_check :: buffer
    type(*), target :: buffer
    type(c_ptr), intent(out) :: address
    address = c_loc(buffer)
  end subroutine
  subroutine grow(a)
    real, allocatable :: a(:)
    a = [a, 0.0]
  end subroutine
end module

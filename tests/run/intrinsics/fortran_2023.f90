! What Fortran 2018 and 2023 added to expressions and intrinsics.
program fortran_2023
  use iso_c_binding
  implicit none
  integer, parameter :: none = 0, safe = (none == 0 ? 7 : 1 / none)
  character(:), allocatable :: text, tokens(:), marks(:)
  character(:), pointer :: seen
  character, target :: letters(4) = ['h', 'i', c_null_char, '!']
  integer, allocatable :: first(:), last(:)
  integer, target :: table(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  integer, pointer :: flat(:)
  typeof(text), allocatable :: copy
  integer :: a, b, position, calls
  logical :: yes
  real(8) :: x

  yes = command_argument_count() == 0
  calls = 0
  a = (.not. yes ? counted() : safe > 9 ? 1 : 2)
  copy = (yes ? 'long text' : 'short')
  first = (yes ? table(1, :) : table(:, 1))
  if (a /= 2 .or. calls /= 0 .or. len(copy) /= 9 .or. any(first /= [1, 3, 5])) stop 1
  b = 0
  call set((yes ? b : a), (yes ? .nil. : 5))
  if (a /= 2 .or. b /= -1) stop 2

  x = 1d15 + 0.5d0
  if (sinpi(x) /= 1 .or. cospi(x) /= 0 .or. sinpi(1d15 + 0.5d0) /= 1) stop 3
  x = 0.25d0
  if (abs(tanpi(x) - 1) > 1d-15 .or. abs(atan2pi(x, -x) - 0.75d0) > 1d-15) stop 4
  x = 127.6d0
  if (out_of_range(x, 0_1) .or. .not. out_of_range(x, 0_1, round=.true.)) stop 5
  if (.not. out_of_range(1d300, 0.0) .or. any(out_of_range([-128, 128], 0_1) .eqv. [.true., .false.])) stop 6

  text = 'a,bcd;;e'
  call tokenize(text, ',;', tokens, marks)
  if (len(tokens) /= 3 .or. any(tokens /= ['a  ', 'bcd', '   ', 'e  ']) .or. marks(3) /= ';') stop 7
  call tokenize(text, ',;', first, last)
  if (any(first /= [1, 3, 7, 8]) .or. any(last /= [1, 5, 6, 8])) stop 8
  position = 2
  call split(text, ',;', position)
  if (position /= 6) stop 9
  call split(text, ',;', position, back=.true.)
  if (position /= 2 .or. selected_char_kind('ISO_' // '10646' // text(9:)) /= 4) stop 10

  if (f_c_string('ab ') /= 'ab' // c_null_char .or. len(f_c_string('ab ', asis=yes)) /= 4) stop 11
  call c_f_strpointer(letters, seen)
  call c_f_pointer(c_loc(table), flat, [6], lower=[0])
  if (len(seen) /= 2 .or. seen /= 'hi' .or. flat(5) /= 6) stop 12

  if (reduce(table, digits_of) /= 123456 .or. any(reduce(table, digits_of, 2) /= [135, 246])) stop 13
  if (any(reduce(table, digits_of, 1, table > 3, identity=-1) /= [-1, 4, 56])) stop 14
  if (reduce(table, digits_of, table > 9, identity=-1) /= -1) stop 15
contains
  integer function counted()
    calls = calls + 1
    counted = calls
  end function
  subroutine set(variable, value)
    integer, intent(out) :: variable
    integer, optional :: value
    variable = (present(value) ? value : -1)
  end subroutine
  pure integer function digits_of(x, y)
    integer, intent(in) :: x, y
    digits_of = 10 * x + y
  end function
end program

! flags: -finit-local-zero -finit-real=snan -finit-integer=-7 -finit-logical=true -finit-character=42
module state
  real(8) :: field(3)
  integer :: given = 1
end module

program presets
  use state
  use ieee_arithmetic
  implicit none
  integer(1) :: small
  character(2) :: names(2)
  complex :: z
  if (.not. all(ieee_is_nan(field)) .or. given /= 1 .or. small /= -7) error stop 1
  if (any(names /= '**') .or. .not. ieee_is_nan(z%im)) error stop 2
  if (fresh(3) /= -7) error stop 3
  if (fresh(2) /= -7) error stop 4
contains
  integer function fresh(n)
    integer, intent(in) :: n
    integer :: automatic(n)
    character(n) :: text
    real :: x
    logical, save :: is_first
    if (any(automatic /= -7) .or. text /= repeat('*', n)) error stop 5
    if (ieee_class(x) /= ieee_signaling_nan .or. (is_first .neqv. n == 3)) error stop 6
    block
      real(selected_real_kind(18)) :: inner
      if (.not. ieee_is_nan(inner)) error stop 7
    end block
    automatic = 0
    is_first = .false.
  end function
end program

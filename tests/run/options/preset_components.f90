! flags: -finit-derived -finit-integer=9999. -finit-real=inf -finit-character=42
module parts
  integer :: finalised = 0
  type point
    real :: x(2)
    integer :: given = 7
  end type
  type shape
    type(point) :: corners(2)
    integer :: count
    character(3) :: name
    real, allocatable :: weights(:)
    real, pointer :: next
  contains
    final :: note
  end type
contains
  impure elemental subroutine note(item)
    type(shape), intent(inout) :: item
    finalised = finalised + 1
  end subroutine
  impure elemental subroutine check(item)
    type(shape), intent(inout) :: item
    if (any(item%corners(2)%x <= huge(1.0)) .or. any(item%corners%given /= 7)) error stop 1
    if (item%count /= 9999 .or. item%name /= '***') error stop 2
    if (allocated(item%weights) .or. associated(item%next)) error stop 3
    item%count = 0
  end subroutine
  subroutine locals(n)
    type(shape) :: one, several(n)
    call check(one)
    call check(several)
    if (finalised /= 0) error stop 4
  end subroutine
end module
program preset_components
  use parts
  type(shape) :: static(2)
  call check(static)
  call locals(3)
end program

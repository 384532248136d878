! flags: -fopenacc
! In a kernel, an optional allocatable or pointer may be absent, or present and without data.
program optional_holders
  implicit none
  integer, allocatable :: full(:), empty(:)
  integer, pointer :: nowhere(:) => null()
  full = [10, 20]
  if (state() /= 0 .or. state(empty) /= 2 .or. state(full) /= 32) error stop 1
  if (state(pointed=nowhere) /= 200) error stop 2
contains
  integer function state(owned, pointed)
    integer, allocatable, optional :: owned(:)
    integer, pointer, optional :: pointed(:)
    integer :: r(2), i
    !$acc parallel loop
    do i = 1, 2
      r(i) = 0
      if (present(pointed)) r(i) = 100
      if (present(owned)) then
        r(i) = 1
        if (allocated(owned)) r(i) = 1 + owned(i)
      end if
    end do
    state = sum(r)
  end function
end program

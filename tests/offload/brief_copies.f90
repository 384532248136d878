! flags: -fopenacc
! devices: cpu sim cuda
! The `cpu` device leaves data in place only where no program could tell.
module counter
  implicit none
  integer :: hits(4)
contains
  subroutine hit(i)
    !$acc routine seq
    integer, intent(in) :: i
    hits(i) = hits(i) + 1
  end subroutine
end module

program brief_copies
  use counter
  implicit none
  type :: box
    integer, pointer :: items(:)
  end type
  type(box) :: crate
  integer, target :: a(4)
  integer, pointer :: alias(:)
  integer :: b(4), i

  ! It is changed by another name, or in a routine, and not copied out.
  a = 1
  hits = 0
  alias => a
  !$acc parallel loop copyin(a, alias, hits) copy(b)
  do i = 1, 4
    alias(i) = 5
    call hit(i)
    b(i) = a(i) + hits(i)
  end do
  if (any(a /= 1) .or. any(hits /= 0) .or. any(b /= 6)) error stop 1

  ! The structure is brief, but must point to data that is on the device.
  crate%items => a
  !$acc enter data copyin(a)
  a = 2
  !$acc parallel loop copy(crate, crate%items, b)
  do i = 1, 4
    b(i) = crate%items(i)
  end do
  !$acc exit data delete(a)
  if (any(b /= 1) .or. .not. associated(crate%items, a)) error stop 2

  ! The data is brief, but a structure on the device must point to it.
  !$acc enter data copyin(crate)
  !$acc parallel loop copy(crate%items)
  do i = 1, 4
    crate%items(i) = crate%items(i) + i
  end do
  !$acc exit data delete(crate)
  if (any(a /= [3, 4, 5, 6])) error stop 3
end program

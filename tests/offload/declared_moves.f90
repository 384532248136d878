! flags: -fopenacc
! Device code sees a declared allocatable as MOVE_ALLOC and DEALLOCATE leave it.
module levels
  implicit none
  integer, allocatable :: old(:), new(:)
  !$acc declare create(old, new)
contains
  integer function state()
    !$acc routine seq
    state = 0
    if (allocated(old)) state = state + sum(old)
    if (allocated(new)) state = state + 1000 * sum(new)
  end function

  subroutine expect(wanted, code)
    integer, intent(in) :: wanted, code
    integer :: found
    !$acc serial copyout(found)
    found = state()
    !$acc end serial
    if (found /= wanted) error stop code
  end subroutine
end module

program declared_moves
  use levels
  implicit none
  integer, allocatable :: plain(:)
  allocate(new(2), old(7))
  allocate(plain(3), source=2)
  call move_alloc(plain, old)
  !$acc kernels
  new = 4
  !$acc end kernels
  call expect(8006, 1)
  call move_alloc(new, old)
  call expect(8, 2)
  call move_alloc(old, plain)
  call expect(0, 3)
  plain = [1, 2, 3]
  call move_alloc(plain, new)
  call expect(6000, 4)
  call move_alloc(plain, new)
  call expect(0, 5)
  allocate(old(1))
  deallocate(old)
  call expect(0, 6)
end program

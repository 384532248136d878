! flags: -fopenacc
! devices: sim
! env: FERROTRAN_HEAP_MB=90000
! env: FERROTRAN_STACK_KB=400
! No device has room for such a heap or stacks. They are not asked for, although the PTX has the
! words `malloc` and `alloca` in a name.
program no_heap_by_name
  implicit none
  integer :: a(10)
  call normallocate()
  if (sum(a) /= 55) error stop 1
contains
  subroutine normallocate()
    integer :: i
    !$acc parallel loop copyout(a)
    do i = 1, 10
      a(i) = i
    end do
  end subroutine
end program

! flags: -fopenacc
! devices: sim
! recursive: triangle
! env: FERROTRAN_HEAP_MB=72000
! The default stacks take a quarter of the memory, until something else needs it.
program stack_gives_way
  implicit none
  integer :: n(1)
  integer, allocatable :: list(:)
  n = 3
  !$acc serial
  n(1) = triangle(n(1))
  !$acc end serial
  !$acc serial private(list)
  allocate (list(n(1)), source=2)
  n(1) = sum(list)
  deallocate (list)
  !$acc end serial
  if (n(1) /= 12) error stop
contains
  recursive integer function triangle(n) result(total)
    !$acc routine seq
    integer, intent(in) :: n
    total = n
    if (n > 1) total = total + triangle(n - 1)
  end function
end program

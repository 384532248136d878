! flags: -fopenacc
! A long synchronous copy needs no pinned memory, and queued ones get theirs in few steps.
! totals: 10 copies, 4 allocations
program long_copies
  implicit none
  integer, parameter :: n = 4000000
  integer, allocatable :: a(:)
  integer :: i
  allocate (a(n), source=[(i, i = 1, n)])
  !$acc enter data copyin(a)
  !$acc update self(a)
  if (a(n) /= n) error stop 1
  a(n) = -1
  !$acc update device(a) async(1)
  !$acc wait
  !$acc update self(a) async(1)
  !$acc wait
  if (a(n) /= -1 .or. a(n / 2) /= n / 2) error stop 2
end program

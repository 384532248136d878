! flags: -fopenacc -gpu=mem:managed
! devices: sim
! status: 2
! stderr: at offset 400 of 'managed memory', which has 400 bytes
! The simulator's work on managed memory is late, and stays within its allocations.
program managed_needs_wait
  implicit none
  integer, allocatable :: a(:)
  integer :: i, n

  allocate(a(100), source=0)
  !$acc parallel loop async
  do i = 1, 100
    a(i) = i
  end do
  if (any(a /= 0)) error stop 1
  !$acc wait
  if (a(100) /= 100) error stop 3

  n = a(100) + 1
  !$acc parallel loop
  do i = 1, n
    a(i) = 0
  end do
end program

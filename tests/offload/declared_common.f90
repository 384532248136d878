! flags: -fopenacc
! A device routine reaches each member of a declared COMMON block.
program declared_common
  implicit none
  integer :: offset, table(4), results(4), i
  common /settings/ offset, table
  !$acc declare create(/settings/)
  integer, external :: looked_up
  !$acc routine(looked_up) seq
  offset = 100
  table = [2, 3, 5, 7]
  !$acc update device(offset, table)
  !$acc parallel loop
  do i = 1, 4
    results(i) = looked_up(i)
  end do
  if (any(results /= [102, 103, 105, 107])) error stop 1
end program

integer function looked_up(i)
  !$acc routine seq
  implicit none
  integer :: i, base, primes(4)
  common /settings/ base, primes
  !$acc declare create(/settings/)
  looked_up = base + primes(i)
end function

! List-directed input of a million reals.
program read_reals
  implicit none
  real(8), allocatable :: x(:)
  real(8) :: start
  integer :: unit, i

  x = [(1000 * sin(real(i, 8)), i=1, 1000000)]
  open (newunit=unit, file='reals.txt', status='replace')
  write (unit, '(2es24.15, 2f14.6)') x
  rewind (unit)
  x = 0
  start = seconds()
  do i = 1, size(x), 4
    read (unit, *) x(i:i + 3)
  end do
  print *, seconds() - start, sum(abs(x))
contains
  include 'timing.inc'
end program

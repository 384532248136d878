! Formatted output of a million reals.
program write_reals
  implicit none
  real(8), allocatable :: x(:)
  real(8) :: start
  integer :: unit, i, bytes

  x = [(1000 * sin(real(i, 8)), i=1, 1000000)]
  start = seconds()
  open (newunit=unit, file='reals.txt', status='replace')
  do i = 1, size(x), 4
    write (unit, '(2es24.15, 2f14.6)') x(i:i + 3)
  end do
  close (unit)
  start = seconds() - start
  inquire (file='reals.txt', size=bytes)
  print *, start, bytes
contains
  include 'timing.inc'
end program

! NAME= of OPEN is an old spelling of FILE=.
program main
  implicit none
  integer :: unit, value
  open (newunit=unit, name='kept.txt')
  write (unit, *) 42
  close (unit)
  open (newunit=unit, file='kept.txt', status='old')
  read (unit, *) value
  if (value /= 42) error stop
end program

! flags: -std=f2023
! env: FRUIT=quince
! Fortran 2023 changes the length of a string that is already allocated.
block
  character(:), allocatable :: text
  integer, allocatable :: never
  integer :: status
  text = 'ab'
  write (text, '(i0)') 12345
  if (len(text) /= 5) error stop 1
  call get_environment_variable('FRUIT', text, status=status)
  if (text /= 'quince' .or. status /= 0) error stop 2
  deallocate (never, stat=status, errmsg=text)
  if (len(text) <= 6) error stop 3
end block
end

! status: 2
! stderr: No space left on device
program full_disk
  integer :: status
  open(10, file='/dev/full', action='write')
  write(10, *, iostat=status) 'handled'
  if (status <= 0) stop 1
  write(10, *) 'not handled'
end program

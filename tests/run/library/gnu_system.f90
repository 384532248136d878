! stderr: Backtrace:
! stderr: in the main program
module handlers
  integer, volatile :: caught = 0
contains
  subroutine note()
    caught = caught + 1
  end subroutine
end module
program gnu_system
  use handlers
  implicit none
  integer, parameter :: sigusr1 = 10
  integer :: status, old, facts(13)
  integer(2) :: short_status
  character(20) :: name
  call backtrace
  call signal(sigusr1, note)
  call kill(getpid(), sigusr1, status)
  if (status /= 0 .or. kill(getpid(), sigusr1) /= 0) error stop 1
  call alarm(100, note)
  call alarm(1, note, status=status)
  if (status < 90) error stop 2
  do while (caught < 3)
    call sleep(1)
  end do
  call umask(int(o'077'), old)
  open (10, file='first')
  write (10, *) 1
  name = ttynam(10)
  if (name /= '') error stop 3
  close (10)
  if (umask(old) /= int(o'077')) error stop 4
  call link('first', 'second')
  call link('first', 'second', short_status)
  if (short_status == 0 .or. symlnk('second', 'third') /= 0) error stop 5
  call stat('third', facts)
  if (iand(facts(3), int(o'777')) /= int(o'600') .or. facts(4) /= 2) error stop 6
end program

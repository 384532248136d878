! flags: -fopenacc
! A queued kernel's output appears at a wait that covers it, and so does its STOP.
! devices: sim cuda
! status: 7
! stderr: STOP 7
! totals: 3 launches
program async_stop
  implicit none
  integer :: i
  !$acc parallel loop async(1)
  do i = 1, 8
    if (i == 5) print '(a)', 'first kernel'
  end do
  print '(a)', 'before the wait'
  !$acc wait(1) async(2)
  !$acc wait(2)
  print '(a)', 'after the wait'
  !$acc parallel loop async(1)
  do i = 1, 8
    if (i == 5) stop 7
  end do
  !$acc parallel loop async(1)
  do i = 1, 8
    if (i == 5) print '(a)', 'a kernel after the STOP'
  end do
  print '(a)', 'before the second wait'
  !$acc wait(1)
  print '(a)', 'after the second wait'
end program

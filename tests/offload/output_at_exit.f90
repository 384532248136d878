! flags: -fopenacc
! The output of a kernel that is never waited for is not lost.
! totals: 1 launches, 0 mallocs
program output_at_exit
  implicit none
  integer :: i
  !$acc parallel loop async
  do i = 1, 8
    if (i == 5) print '(a,i0)', 'kernel ', 42
  end do
  stop
end program

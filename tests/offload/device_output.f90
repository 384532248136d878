! flags: -fopenacc
! status: 7
! stderr: ERROR STOP 7
program device_output
  implicit none
  integer :: i, m(2, 3)

  m = reshape([(i, i = 1, 6)], [2, 3])
  print *, 'before'
  !$acc parallel loop
  do i = 1, 1000
    if (i == 600) print '(a, i4, es10.2, l2)', 'iteration', i, i / 7.0, i > 0
  end do
  !$acc serial
  write (*, *) m(:, 3:1:-2), (1.0, 2.0), 'done'
  !$acc end serial
  !$acc parallel loop
  do i = 1, 1000
    if (i == 77) error stop 7
  end do
  print *, 'not reached'
end program

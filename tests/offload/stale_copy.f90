! flags: -fopenacc
! devices: cpu sim cuda
! Forgetting to copy out, or to update, leaves the old values, as the memories are separate.
program stale_copy
  implicit none
  integer :: a(4), i

  a = 1
  !$acc parallel loop copyin(a)
  do i = 1, 4
    a(i) = 2
  end do
  print '(a, 4i2)', 'no copy-out', a

  !$acc data copy(a)
  a = 5
  !$acc kernels
  a = a + 1
  !$acc end kernels
  print '(a, 4i2)', 'before update', a
  !$acc update self(a(2:3))
  print '(a, 4i2)', 'after update', a
  !$acc end data
  print '(a, 4i2)', 'after region', a
end program

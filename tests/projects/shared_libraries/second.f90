subroutine finish(a) bind(c)
  use openacc
  integer :: a(4), n
  rewind (20)
  read (20, *) n
  if (n /= 42 .or. any(a /= 0) .or. .not. acc_is_present(a)) error stop
  !$acc exit data copyout(a)
  print '(4i2)', a
end subroutine

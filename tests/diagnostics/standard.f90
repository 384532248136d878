! flags: -std=f2003
program standard
  real*8 :: x
  double complex :: z
  integer :: n /3/
  class(*), allocatable :: fine; intrinsic sleep
  do x = 1, 2
  end do
  do concurrent (i = 1:n)
  end do
  block
    open (newunit=n, file='data')
  end block
  pause
  call sleep(1)
end program

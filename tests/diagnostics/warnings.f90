! warns: by default
program warnings
  real :: a(3), grid(3, 2)
  character(3) :: word
  interface
    subroutine described(x)
      integer :: x
    end subroutine
  end interface
  a(4) = 1
  word(2:5) = 'a'
  print '(i5, f8)', 1, 2.0
  open (1, file='data', status='olde')
  call elsewhere(1.0)
  call elsewhere(1)
  call elsewhere(1.0, 2.0)
  call described(1)
  call sequence(1.0)
  call five(grid(:, 1))
contains
  subroutine five(x)
    real :: x(5)
  end subroutine
end program

subroutine described(x)
  real :: x
end subroutine

subroutine sequence(x)
  real :: x(3)
end subroutine

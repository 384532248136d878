! flags: -fopenacc
! recursive: fibonacci
program recursion
  implicit none
  integer :: f(0:12), i

  !$acc parallel loop
  do i = 0, 12
    f(i) = fibonacci(i)
  end do
  if (any(f(2:) /= f(1:11) + f(:10)) .or. f(12) /= 144) error stop
contains
  recursive integer function fibonacci(n) result(f)
    !$acc routine seq
    integer, intent(in) :: n
    f = n
    if (n > 1) f = fibonacci(n - 1) + fibonacci(n - 2)
  end function
end program

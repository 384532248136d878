program operands
  implicit none
  type :: pair
    integer :: a, b
  end type
  real, parameter :: pi = 3.14159
  type(pair) :: p, q
  character(5) :: word
  complex :: z
  real :: x, row(3), square(2, 2)
  integer :: i
  word = 'a' + 'b'
  word = 5
  word(2) = 'a'
  pi = 3
  if (0 < x < 1) stop
  if (z < 1) stop
  if (p == q) stop
  if (i) stop
  if (row > 0) stop
  i = i .and. 3
  x = sqrt(4)
  x = 1e300
  i = size(x)
  p = pair(1)
  row = [1, 2.0, 3.0]
  square = reshape([1, 2, 3], [2, 2])
  where (x > 0) row = 1
  write (*, *, advance='no') x
end program

integer function factorial(n)
  factorial = n * factorial(n - 1)
end function

! An assignment reads all its values before it stores any.
program assignment
  implicit none
  integer, parameter :: shifted(5:6) = [1, 2]
  integer, target :: a(6), m(3, 3)
  integer, pointer :: p(:)
  integer :: i, j, zero
  integer(8), allocatable :: wide(:)
  real, allocatable :: r(:)
  character(3) :: words(3)

  a = [1, 2, 3, 4, 5, 6]
  a(2:) = a(:5)
  if (any(a /= [1, 1, 2, 3, 4, 5])) stop 1
  p => a(6:1:-1)
  a = p + a(1)
  if (any(a /= [6, 5, 4, 3, 2, 2])) stop 2
  a(a(:4)) = [10, 20, 30, 40]
  if (any(a /= [6, 5, 40, 30, 20, 10])) stop 3
  a = from_host()
  if (any(a /= [10, 20, 30, 40, 5, 6])) stop 4
  m = reshape([(i, i = 1, 9)], [3, 3])
  m = transpose(m)
  m(:, 1) = matmul(m, m(1, :))
  if (any(m(:, 1) /= [14, 32, 50])) stop 5
  words = ['abc', 'def', 'ghi']
  words(:)(2:) = words(3:1:-1)(:2)
  if (any(words /= ['agh', 'dde', 'gab'])) stop 6

  a = [1, -2, 3, 0, 5, -6]
  where (a > 0)
    a = -a
    where (a < -2) a = a + size(a)
  elsewhere (a < 0)
    a = 12 / a
  elsewhere
    a = sum(a)
  end where
  if (any(a /= [-1, -6, 3, -5, 1, -2])) stop 7
  zero = command_argument_count()
  where (a > 100) a = 1 / zero

  m = reshape([(i, i = 1, 9)], [3, 3])
  forall (i = 1:3, j = 1:3, i /= j) m(i, j) = m(j, i)
  if (any(m(1, :) /= [1, 2, 3])) stop 8
  forall (i = 1:3)
    where (m(i, :) > 4) m(i, :) = m(4 - i, :)
    forall (j = i:3) m(i, j) = m(i, j) * 10
  end forall
  if (any(m /= reshape([10, 4, 1, 20, 50, 2, 30, 60, 30], [3, 3]))) stop 9

  ! Reallocation keeps the bounds of a whole array, also through an implied conversion.
  wide = shifted
  r = wide
  if (lbound(r, 1) /= 5) stop 10
  r = [r, r(6)]
  if (lbound(r, 1) /= 1 .or. any(r /= [1, 2, 2])) stop 11
  r = real(wide)
  if (lbound(r, 1) /= 1 .or. size(r) /= 2) stop 12
contains
  function from_host() result(reversed)
    integer :: reversed(6)
    reversed = a(6:1:-1)
  end function
end program

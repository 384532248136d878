! The array functions at run time, with DIM, MASK and KIND, which may be absent dummies.
program transformational
  implicit none
  integer :: m(2, 3), dim, none(0)
  real :: nan, x(4)
  character(2) :: words(3)

  m = reshape([3, 1, 4, 1, 5, 9], [2, 3])
  do dim = 1, 2
    print '(*(i3))', sum(m, dim), product(m, dim, m > 1), maxval(m, dim), minloc(m, dim), count(m > 2, dim, 1)
    print '(*(i3))', cshift(m, 1, dim), eoshift(m, -1, 7, dim), spread(m(:, 3), dim, 2)
  end do
  print '(*(i3))', cshift(m, [1, -1], 2), eoshift(m, [0, 1, 2], [-1, -2, -3])
  print '(*(i3))', pack(m, m > 3), pack(m(1, :), .false., [7, 8]), unpack([0, -1], m == 1, m)
  print '(*(i3))', reshape(m, [2, 4], [0], [2, 1]), matmul(m, transpose(m)), dot_product(m(:, 1), m(:, 3))
  print '(*(i3))', maxloc(m, kind=8), minloc(m, back=.true.), findloc(m, 5), maxloc(m, m < 0)
  print '(*(l2))', all(m > 1, 1), any(m > 5, 2), all(none > 0), any(none > 0)
  print '(*(i12))', sum(none), product(none), maxval(none), minval(none)
  call masked(m)
  call masked(m, m < 4)

  nan = transfer(-1, nan)
  x = [nan, 3.0, -4.0, nan]
  print *, maxval(x), minloc(x), norm2(x(2:3) * 1e30), dot_product([(0, 1)] * x(2), [(0, 1)])
  words = ['b ', 'ab', 'ba']
  print *, maxval(words), minloc(words), eoshift(words, 1), transfer(words, 'abc', 2)
contains
  subroutine masked(a, mask)
    integer, intent(in) :: a(:, :)
    logical, intent(in), optional :: mask(:, :)
    print '(*(i3))', sum(a, mask=mask), maxval(a, 2, mask), maxloc(a, mask)
  end subroutine
end program

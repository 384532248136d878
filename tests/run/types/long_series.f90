! Long implied DOs in constants give what the running program computes.
program long_series
  implicit none
  integer, parameter :: n = 50000
  integer :: i
  integer, parameter :: steps(n) = [(mod(i, 1000) * 3 - ishft(i, -2), i = 2 * n, 1, -2)]
  real(8) :: roots(n + 1) = [-1d0, (sqrt(real(i, 8)) / 3, i = 1, n)]
  logical :: odd(n) = [(btest(i, 0) .and. i > 2, i = 1, n)]
  character :: letters(n) = [(achar(65 + mod(i, 26)), i = 1, n)]
  integer :: chosen(n) = [(transfer(i, 1) + steps(i), i = 1, n)]
  do i = 1, n
    if (steps(n + 1 - i) /= mod(2 * i, 1000) * 3 - ishft(2 * i, -2)) error stop 1
    if (roots(i + 1) /= sqrt(real(i, 8)) / 3) error stop 2
    if (odd(i) .neqv. (btest(i, 0) .and. i > 2)) error stop 3
    if (letters(i) /= achar(65 + mod(i, 26))) error stop 4
    if (chosen(i) /= i + steps(i)) error stop 5
  end do
end program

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
  ! What does not depend on an index is folded once, and what does is folded for each trip.
  integer :: j, k
  integer :: shifted(n) = [(transfer(steps, 1) + maxval(steps) + steps(i), i = 1, n)]
  integer :: nested(6) = [((sum([(i * k, k = 1, 3)]) + steps(i) - steps(j), j = 1, 2), i = 1, 3)]
  if (any(shifted /= steps + steps(1) + maxval(steps))) error stop 6
  do i = 1, 3
    if (any(nested(2 * i - 1:2 * i) /= 6 * i + steps(i) - steps(:2))) error stop 7
  end do
  do i = 1, n
    if (steps(n + 1 - i) /= mod(2 * i, 1000) * 3 - ishft(2 * i, -2)) error stop 1
    if (roots(i + 1) /= sqrt(real(i, 8)) / 3) error stop 2
    if (odd(i) .neqv. (btest(i, 0) .and. i > 2)) error stop 3
    if (letters(i) /= achar(65 + mod(i, 26))) error stop 4
    if (chosen(i) /= i + steps(i)) error stop 5
  end do
end program

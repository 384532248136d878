! flags: -fopenacc
! Scalars that share storage still do so in a compute region.
program equivalenced_scalars
  implicit none
  integer :: first, second, pair(2), last, seen(8), i
  equivalence (first, second), (pair(2), last)
  first = 1
  pair = 0
  !$acc kernels
  first = 5
  pair(2) = second + 1
  do i = 1, 8
    seen(i) = second * i + last
  end do
  !$acc end kernels
  if (second /= 5 .or. last /= 6) error stop 1
  if (any(seen /= [(5 * i + 6, i = 1, 8)])) error stop 2
end program

! flags: -fdo-concurrent=device
! Locality, masks, reductions and calls in DO CONCURRENT.
program do_concurrent
  implicit none
  integer, parameter :: n = 70
  integer :: a(n, n), b(n), work(3), total, largest, counts(2), t, offset, i, j

  do concurrent (i = 1:n, j = 1:n)
    t = i + j
    a(i, j) = twice(t)
  end do
  total = 5
  largest = 0
  counts = 0
  do concurrent (i = 1:n, j = 1:n, i /= j) reduce(+: total, counts) reduce(max: largest)
    total = total + a(i, j)
    largest = max(largest, a(i, j))
    counts(mod(i, 2) + 1) = counts(mod(i, 2) + 1) + 1
  end do
  if (total /= 5 + 2 * n * (n + 1) * (n - 1) .or. largest /= 4 * n - 2) error stop 1
  if (any(counts /= n * (n - 1) / 2)) error stop 2

  offset = 100
  do concurrent (i = 1:n) local(work) local_init(offset)
    work = [i, 2 * i, 3 * i]
    offset = offset + sum(work)
    b(i) = offset
    do concurrent (j = 1:n)
      a(j, i) = work(2)
    end do
  end do
  if (offset /= 100 .or. any(b /= [(100 + 6 * i, i = 1, n)]) .or. any(a(:, 9) /= 18)) error stop 3

  ! Without LOCAL, the loop must not share `work` between threads.
  do concurrent (i = 1:n)
    work = i
    b(i) = sum(work)
  end do
  if (any(b /= [(3 * i, i = 1, n)])) error stop 4
contains
  pure integer function twice(x)
    integer, intent(in) :: x
    integer :: k, parts(2)
    do concurrent (k = 1:2)
      parts(k) = x
    end do
    twice = sum(parts)
  end function
end program

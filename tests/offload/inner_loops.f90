! flags: -fopenacc
! ptx: bar.sync .shared
! Where the inner loops walk through memory, a block takes each outer iteration.
program inner_loops
  implicit none
  integer, parameter :: n = 77, m = 19
  integer :: a(n, m), b(n, m), sums(m), row(n), grid(3, 2, 5, 4), total, peak, s, i, j, k, l

  a = reshape([(mod(7 * i, 23), i = 1, n * m)], shape(a))
  sums = 1; total = 5
  !$acc parallel loop gang private(row, s, peak) reduction(+:total)
  do j = 1, m
    s = j
    peak = 0
    !$acc loop vector reduction(+:s) reduction(max:peak)
    do i = 1, n
      row(i) = 2 * a(i, j)
      s = s + a(i, j)
      peak = max(peak, a(i, j))
    end do
    row(1) = -1
    sums(j) = sums(j) + s + peak
    if (mod(j, 2) == 0) total = total + 1
    !$acc loop vector reduction(+:total)
    do i = n, 1, -1
      b(i, j) = row(n + 1 - i)
      total = total + a(i, j)
    end do
  end do
  if (any(sums /= 1 + [(j, j = 1, m)] + sum(a, 1) + maxval(a, 1))) error stop 'inner reductions'
  if (any(b(:n - 1, :) /= 2 * a(n:2:-1, :)) .or. any(b(n, :) /= -1)) error stop 'shared row'
  if (total /= 5 + 9 + sum(a)) error stop 'outer reduction'

  ! Four loops, in the order that is worst for memory.
  !$acc parallel loop collapse(4) reduction(+:total)
  do i = 1, 3
    do j = 1, 2
      do k = 5, 1, -1
        do l = 1, 4
          grid(i, j, k, l) = i + 3 * (j - 1) + 6 * (k - 1) + 30 * (l - 1)
          total = total + 1
        end do
      end do
    end do
  end do
  if (any(reshape(grid, [120]) /= [(i, i = 1, 120)]) .or. total /= 134 + sum(a)) error stop 'four loops'
end program

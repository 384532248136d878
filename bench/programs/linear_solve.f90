! Gaussian elimination with partial pivoting, column by column, in the style of 1970s libraries.
program linear_solve
  implicit none
  integer, parameter :: n = 700
  real(8), save :: a(n, n), b(n)
  integer :: pivots(n), i, j, round
  real(8) :: start, total

  start = seconds()
  total = 0
  do round = 1, 5
    do j = 1, n
      b(j) = j
      do i = 1, n
        a(i, j) = mod(i * j + 7 * i + round, 101) / 101d0
      end do
      a(j, j) = a(j, j) + 20
    end do
    call factor(a, n, n, pivots)
    call solve(a, n, n, pivots, b)
    total = total + sum(abs(b))
  end do
  print *, seconds() - start, total
contains
  include 'timing.inc'
end program

subroutine factor(a, lda, n, pivots)
  implicit double precision(a - h, o - z)
  integer pivots(n)
  dimension a(lda, n)
  do k = 1, n
    l = k
    do i = k + 1, n
      if (abs(a(i, k)) > abs(a(l, k))) l = i
    end do
    pivots(k) = l
    do j = 1, n
      t = a(l, j)
      a(l, j) = a(k, j)
      a(k, j) = t
    end do
    do i = k + 1, n
      a(i, k) = a(i, k) / a(k, k)
    end do
    do j = k + 1, n
      t = a(k, j)
      do i = k + 1, n
        a(i, j) = a(i, j) - t * a(i, k)
      end do
    end do
  end do
end

subroutine solve(a, lda, n, pivots, b)
  implicit double precision(a - h, o - z)
  integer pivots(n)
  dimension a(lda, n), b(n)
  do k = 1, n
    t = b(pivots(k))
    b(pivots(k)) = b(k)
    b(k) = t
  end do
  do k = 1, n
    do i = k + 1, n
      b(i) = b(i) - b(k) * a(i, k)
    end do
  end do
  do k = n, 1, -1
    b(k) = b(k) / a(k, k)
    do i = 1, k - 1
      b(i) = b(i) - b(k) * a(i, k)
    end do
  end do
end

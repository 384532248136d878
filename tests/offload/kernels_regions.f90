! flags: -fopenacc
! `kernels` must keep in order whatever has a dependence.
program kernels_regions
  implicit none
  integer, parameter :: n = 300
  integer :: a(n), b(n), m(20, 15), index(n), i, j, last, t, sweeps

  !$acc kernels
  a = 1
  do i = 2, n
    a(i) = a(i - 1) + 2
  end do
  b(n:1:-1) = a
  b(2:) = b(:n - 1)
  do j = 1, 15
    do i = 1, 20
      t = i * j
      m(i, j) = t + a(i)
    end do
  end do
  do j = 2, 15
    do i = 1, 20
      m(i, j) = m(i, j) + m(i, j - 1)
    end do
  end do
  do i = 1, n
    index(i) = 1 + mod(i, 5)
    if (a(i) < 100) last = i
  end do
  do i = 1, n
    a(index(i)) = a(index(i)) + 1
  end do
  where (b > 500) b = 0
  forall (i=1:n, b(i) > 400) b(i) = b(n + 1 - i)
  sweeps = 0
  do while (maxval(b) > 10)
    b = b / 2
    sweeps = sweeps + 1
  end do
  !$acc end kernels
  print '(9i8)', a(1:3), a(n), sum(b), sum(m), t, last, sweeps
end program

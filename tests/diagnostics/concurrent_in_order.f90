! warns: by default
! flags: -fdo-concurrent=device
subroutine stays_parallel(n, m, a, b, c, list)
  implicit none
  integer :: n, m, list(n), i, j, k, at, pair(2)
  real :: a(n, m), b(n * m), c(2 * n + 1), whole(m), partial(0:m), t
  do concurrent (j = 1:m, i = 2:n - 1)
    at = i + n * (j - 1)
    b(at) = a(i, j)
    a(i, j) = 2 * b(at)
  end do
  do concurrent (i = 1:n)
    b((i - 1) * m + 1:i * m) = 1
    a(i, 1) = sum(b((i - 1) * m + 1:i * m))
    c(2 * i) = 1
    c(2 * i + 1) = c(2 * i)
  end do
  do concurrent (i = 1:n)
    c(list(i)) = c(list(i)) + 1
    a(i, 1) = c(list(i))
  end do
  do concurrent (i = 1:n, list(i) > 0)
    whole = a(i, :)
    pair(mod(i, 2) + 1) = i
    t = sum(whole) + pair(mod(i, 2) + 1)
    if (t < 0) then
      print *, 'negative at', i
      error stop
    end if
    c(i) = t
  end do
  do at = 1, 2
    do concurrent (i = 1:n)
      partial(0) = 0
      do k = 1, m
        partial(k) = partial(k - 1) + a(i, k)
      end do
      c(i) = partial(m)
    end do
  end do
end subroutine

subroutine cannot(n, a, work, list, unsized, total)
  implicit none
  integer :: n, list(n), i
  real :: a(n), work(n), unsized(*), total
  real, allocatable :: grown(:)
  interface
    pure real function elsewhere(x)
      real, intent(in) :: x
    end function
  end interface
  do concurrent (i = 1:n)
    work(list(i)) = a(i)
    a(i) = 2 * work(list(i))
  end do
  do concurrent (i = 1:n)
    total = total + a(i)
  end do
  do concurrent (i = 1:n)
    unsized(i) = 0
  end do
  do concurrent (i = 1:n)
    print *, i
  end do
  do concurrent (i = 1:n)
    a(i) = elsewhere(a(i))
  end do
  do concurrent (i = 1:n, list(i) == 1)
    grown = a(:i)
  end do
  total = size(grown)
end subroutine

! flags: -fopenacc
! ptx: ld.shared st.shared
! `cache` changes no result, even if its window hangs over the array or misses what is read.
program cached_data
  implicit none
  integer, parameter :: n = 300, m = 3
  integer :: a(n, m), b(n, m), weights(5000), i, j

  a = reshape([(mod(i * i, 17), i = 1, n * m)], shape(a)); b = 0
  !$acc parallel loop collapse(2)
  do j = 1, m
    do i = 1, n
      !$acc cache(a(i - 1:i + 1, j))
      b(i, j) = a(max(i - 1, 1), j) + a(min(i + 1, n), j) + a(n + 1 - i, 1)
    end do
  end do
  if (any(b(2:n - 1, :) /= a(:n - 2, :) + a(3:, :) + spread(a(n - 1:2:-1, 1), 2, m))) error stop 'window'

  !$acc parallel loop
  do i = n - 1, 1, -2
    !$acc cache(a(i:i + 1, 2))
    b(i, 1) = a(i, 2) - a(i + 1, 2)
  end do
  if (any(b(1::2, 1) /= a(1::2, 2) - a(2::2, 2))) error stop 'backwards'

  weights = [(i, i = 1, size(weights))]
  !$acc parallel loop gang
  do j = 1, m
    !$acc cache(a(:, j), weights)
    !$acc loop vector
    do i = 1, n
      b(i, j) = a(n + 1 - i, j) + weights(16 * i)
    end do
  end do
  if (any(b /= a(n:1:-1, :) + spread([(16 * i, i = 1, n)], 2, m))) error stop 'gang'
end program

! flags: -fopenacc
program reductions
  implicit none
  integer, parameter :: n = 1000
  integer :: i, j, k, low, high, bits, counts(0:6), table(3, 2), rows(10)
  integer(1) :: small
  real(8) :: x(n), total, row
  real :: product
  complex :: z
  logical :: every, some, even

  x = [(i, i = 1, n)]
  total = 0.5; product = 3; low = huge(1); high = -1; bits = 0; small = 1; z = (1, 1)
  every = .true.; some = .false.; even = .true.
  !$acc parallel loop reduction(+:total, z) reduction(*:product) reduction(min:low) &
  !$acc   reduction(max:high, small) reduction(ior:bits) reduction(.and.:every) &
  !$acc   reduction(.or.:some) reduction(.eqv.:even)
  do i = 1, n
    total = total + x(i)
    z = z + cmplx(1, -i)
    if (mod(i, 250) == 0) product = product * 2
    low = min(low, abs(i - 400) + 3)
    high = max(high, mod(i, 77))
    small = max(small, int(mod(i, 100), 1))
    bits = ior(bits, 4 * i)
    every = every .and. x(i) > 0
    some = some .or. i == 999
    even = even .eqv. i /= 7
  end do
  print '(f9.1, f5.1, 2f10.1, 4i5, 3l2)', total, product, z, low, high, small, bits, every, some, even

  counts = 10; table = 0
  !$acc parallel loop collapse(2) reduction(+:counts, table(:, 2))
  do j = 1, 30
    do i = 1, 70
      counts(mod(i * j, 7)) = counts(mod(i * j, 7)) + 1
      table(1 + mod(i, 3), 2) = table(1 + mod(i, 3), 2) + j
    end do
  end do
  print '(13i6)', counts, table

  !$acc parallel loop gang private(row)
  do j = 1, 10
    row = 0
    !$acc loop vector reduction(+:row)
    do i = 1, 100
      row = row + x(100 * (j - 1) + i)
    end do
    rows(j) = int(row)
  end do
  print '(10i6)', rows

  k = 5
  !$acc parallel reduction(+:k)
  !$acc loop
  do i = 1, 0
    k = k + 100
  end do
  !$acc loop
  do i = n, 1, -3
    k = k + 1
  end do
  !$acc end parallel

  !$acc kernels
  total = dot_product(x, x) / maxval(x)
  high = count(x > 900)
  !$acc end kernels
  print '(2i5, f10.1)', k, high, total
end program

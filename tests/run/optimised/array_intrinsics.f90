! The fast forms of shifts, reductions and MATMUL, against loops over elements.
program array_intrinsics
  use ieee_arithmetic
  implicit none
  integer, parameter :: sizes(*) = [0, 1, 2, 7, 24, 300]
  integer :: i, j

  do i = 1, size(sizes)
    do j = 1, 5
      call shifts(sizes(i), sizes(j))
      call products(sizes(i), sizes(j), 19)
    end do
    call reductions(sizes(i))
  end do
contains
  subroutine shifts(m, n)
    integer, intent(in) :: m, n
    integer :: a(m, n), b(m, n), wide(m + 2, n), by, i, j, expected
    a = reshape([(i * i, i=1, m * n)], [m, n])
    do by = -9, 9
      b = cshift(a, by) + 3 * eoshift(a, -by, 5) + cshift(a, 1, 2)
      do j = 1, n
        do i = 1, m
          expected = 15
          if (i - by >= 1 .and. i - by <= m) expected = 3 * a(i - by, j)
          expected = expected + a(1 + modulo(i + by - 1, m), j) + a(i, 1 + mod(j, n))
          if (b(i, j) /= expected) error stop 1
        end do
      end do
    end do
    wide = -1
    call add(wide(:m, :), a)
    if (any(wide(:m, :) /= a - 1) .or. any(wide(m + 1:, :) /= -1)) error stop 2
  end subroutine

  subroutine add(to, from)
    integer :: to(:, :), from(:, :)
    to = to + from
  end subroutine

  subroutine products(m, n, k)
    integer, intent(in) :: m, n, k
    real(8) :: a(m, k), b(k, n), c(m, n), turned(k, m), small(3, 3)
    complex :: z(m, n)
    integer :: i, j, l
    a = reshape([(mod(i * i, 11), i=1, m * k)], [m, k])
    b = reshape([(mod(i, 7) - 3, i=1, k * n)], [k, n])
    c = 0
    do concurrent(i=1:m, j=1:n)
      do l = 1, k
        c(i, j) = c(i, j) + a(i, l) * b(l, j)
      end do
    end do
    turned = transpose(a)
    z = matmul(cmplx(a, a), cmplx(b, 0))
    if (any(matmul(a, b) /= c) .or. any(matmul(transpose(turned), b) /= c)) error stop 3
    if (any(matmul(a(m:1:-1, :), b) /= c(m:1:-1, :)) .or. any(z /= cmplx(c, c))) error stop 4
    if (any(matmul(real(a), real(b)) /= c) .or. any(matmul(int(a), int(b)) /= c)) error stop 5
    if (m > 0) then
      if (any(matmul(a(m, :), b) /= c(m, :))) error stop 6
    end if
    small = reshape([0, 1, 0, 0, 0, 1, 1, 0, 0], [3, 3])
    small = matmul(small, small)
    if (any(pack(small, .true.) /= [0, 0, 1, 1, 0, 0, 0, 1, 0])) error stop 7
  end subroutine

  subroutine reductions(n)
    integer, intent(in) :: n
    real(8) :: x(n), scale
    integer :: i
    x = [(-i, i=1, n)]
    if (n == 0) then
      if (maxval(x) /= -huge(x) .or. minval(real(x)) /= huge(1.0) .or. any(x == x)) error stop 8
      return
    end if
    if (maxval(x) /= -1 .or. minval(real(x)) /= -n .or. sum(x) /= -n * (n + 1) / 2) error stop 9
    do i = 1, n
      if (.not. any(x == -i) .or. all(x /= -i)) error stop 10
    end do
    if (any(x > 0) .or. .not. all(x < 0)) error stop 11
    do i = -300, 300, 10
      scale = 10d0**i
      if (abs(norm2(x * scale) / scale / sqrt(sum(x**2)) - 1) > 1d-14) error stop 12
      if (abs(abs(cmplx(3 * scale, x(1) * 4 * scale, 8)) / scale - 5) > 1d-14) error stop 13
    end do
    if (any(abs((-x)**1.5d0 * (-x)**(-0.5d0) + x) > 1d-12)) error stop 14
    if (any(abs(log(exp(cmplx(-x, 1, 8))) - cmplx(-x, 1, 8)) > 1d-12)) error stop 15
    x(2:) = ieee_value(scale, ieee_quiet_nan)
    if (maxval(x) /= -1 .or. minval(x) /= -1) error stop 16
    x(1) = ieee_value(scale, ieee_negative_inf)
    if (maxval(x) /= x(1)) error stop 17
    x(1) = ieee_value(scale, ieee_quiet_nan)
    if (.not. (ieee_is_nan(maxval(x)) .and. ieee_is_nan(minval(x)))) error stop 18
  end subroutine
end program

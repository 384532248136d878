! A matrix product, a matrix-vector product and a smoothing step, with the loops in the order in
! which the formulas are written.
module formulas
  implicit none
contains
  subroutine multiply(n, a, b, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), b(n, n)
    real(8), intent(out) :: c(n, n)
    integer :: i, j, k
    do i = 1, n
      do j = 1, n
        c(i, j) = 0
        do k = 1, n
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine

  subroutine apply(a, x, y)
    real(8), intent(in) :: a(:, :), x(:)
    real(8), intent(out) :: y(:)
    integer :: i, j
    y = 0
    do i = 1, size(a, 1)
      do j = 1, size(a, 2)
        y(i) = y(i) + a(i, j) * x(j)
      end do
    end do
  end subroutine

  subroutine smooth(old, new)
    real(8), intent(in) :: old(:, :)
    real(8), intent(inout) :: new(:, :)
    integer :: i, j
    do i = 2, size(old, 1) - 1
      do j = 2, size(old, 2) - 1
        new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4
      end do
    end do
  end subroutine
end module

program textbook_loops
  use formulas
  implicit none
  real(8), allocatable :: a(:, :), b(:, :), c(:, :), x(:), y(:)
  real(8) :: start
  integer :: n, i, j, round

  n = 300 + command_argument_count()
  allocate (a(n, n), b(n, n), c(n, n), x(n), y(n))
  a = reshape([((1d0 / (i + j), i=1, n), j=1, n)], [n, n])
  b = a
  x = 1
  start = seconds()
  do round = 1, 8
    call multiply(n, a, b, c)
    do i = 1, 100
      call apply(c, x, y)
      x = y / y(1)
      call smooth(c, b)
    end do
  end do
  print *, seconds() - start, sum(x) + sum(b)
contains
  include 'timing.inc'
end program

! Loops that the optimiser reshapes, at the edges of what it may assume.
program fast_loops
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan, ieee_is_nan
  implicit none
  integer :: n
  n = 100 + command_argument_count()
  call extremes(n)
  call pointers(n)
  call columns(n, 2, 2)
  call columns(n, 1, 2)
  call remainders(n)
contains
  subroutine extremes(n)
    integer, intent(in) :: n
    real(8) :: x(n), most, nan
    real :: least, running(n)
    integer :: i
    nan = ieee_value(nan, ieee_quiet_nan)
    x = [(-abs(i - 37d0) - 1, i=1, n)]
    x(5) = nan
    most = nan
    least = 0
    do i = 1, n
      most = max(most, x(i))
      if (i > 5) least = min(least, real(x(i)), 2 * real(x(i)))
    end do
    if (most /= -1 .or. least /= -128) error stop 1
    most = nan
    do i = 1, n
      if (x(i) > 0) most = max(most, x(i))
    end do
    if (.not. ieee_is_nan(most)) error stop 2
    least = 0
    do i = 6, n
      least = min(least, real(x(i)))
      running(i) = least
    end do
    if (running(6) /= -32 .or. running(n - 1) /= -63) error stop 3
  end subroutine

  subroutine pointers(n)
    integer, intent(in) :: n
    integer, target :: pool(3 * n)
    integer, pointer :: to(:), from(:)
    integer :: i, shift
    do shift = -n, n
      pool = [(i, i=1, 3 * n)]
      to => pool(n + 1:2 * n)
      from => pool(n + 1 + shift:2 * n + shift)
      to = to + 2 * from
      if (any(to /= [(3 * (n + i) + 2 * shift, i=1, n)])) error stop 4
      pool = [(i, i=1, 3 * n)]
      from => pool(2 * n + shift:n + 1 + shift:-1)
      to = from
      if (any(to /= [(2 * n + 1 + shift - i, i=1, n)])) error stop 5
    end do
  end subroutine

  subroutine columns(n, j, k)
    integer, intent(in) :: n, j, k
    complex, allocatable :: a(:, :)
    integer :: i
    allocate (a(-3:n, 2), source=(1.0, 2.0))
    do i = 1, n
      a(i, j) = a(i, k) + 1
      a(i, k) = a(i, j) + 1
    end do
    if (any(a(1:, k) /= (3, 2))) error stop 6
    a = 0
    do i = 1, n
      a(i, j) = a(i - 1, k) + 1
    end do
    if (a(n, j) /= merge(n, 1, j == k)) error stop 7
  end subroutine

  subroutine remainders(n)
    integer, intent(in) :: n
    integer :: i
    do i = -2 * n, 2 * n
      if (mod(i, n) /= i - i / 100 * 100 .or. mod(i, -n) /= mod(i, 100)) error stop 8
      if (modulo(i, n) /= modulo(i, 100) .or. modulo(i, -n) /= modulo(i, -100)) error stop 9
      if (mod(real(i), real(n)) /= mod(i, 100)) error stop 10
      if (modulo(dble(i), dble(-n)) /= modulo(i, -100)) error stop 11
    end do
  end subroutine
end program

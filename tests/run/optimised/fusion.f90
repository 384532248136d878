! Loops that are fused, contracted or cut into strips, and their neighbours that must not be.
program fusion
  implicit none
  integer :: n
  n = 256 + command_argument_count()
  call temporaries(n)
  call new_shapes(n)
  call transposed(n)
  call stencil(n)
contains
  subroutine temporaries(n)
    integer, intent(in) :: n
    real(8) :: x(n), gone(n), printed(n), masked(n), passed(n)
    real(8), save :: kept(256) = 1
    integer :: i, round
    x = [(i, i = 1, n)]
    do round = 1, 2
      gone = x * 2
      printed = gone + kept
      masked = printed - 1
      where (x > 100) masked = 0
      passed = masked + gone
      kept = passed
      x = x + kept / 4
    end do
    print '(4f12.2)', sum(x), printed(7), total(passed), kept(n)
  end subroutine

  real(8) function total(array)
    real(8), intent(in) :: array(:)
    total = sum(array)
  end function

  subroutine new_shapes(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:), b(:), c(:)
    integer :: i
    a = [(i, i = 1, n)]
    c = a(:n / 2)
    b = a + 1
    a = c * 3
    c = a + c
    print '(6i7)', size(a), size(b), size(c), sum(a), sum(b), sum(c)
  end subroutine

  subroutine transposed(n)
    integer, intent(in) :: n
    integer, allocatable :: a(:, :), b(:, :), c(:, :)
    integer :: i, j, last, diagonals(2 * n)
    a = reshape([(mod(i, 1009), i = 1, n * (n + 45))], [n, n + 45])
    b = transpose(a)
    allocate(c(n + 45, n), source=0)
    do j = 1, n
      do i = 2, n + 45
        c(i, j) = a(j, i) + b(i - 1, j)
      end do
    end do
    print '(4i10)', i, j, sum(b(:, 3)), sum(c(5, :)) - sum(c(:, 9))
    ! Each element needs one that a strip to its right sets.
    do j = 2, n
      do i = 1, n + 44
        c(i, j) = mod(c(i + 1, j - 1) + a(j, i), 1000)
      end do
    end do
    do j = 1, n
      do i = 1, n
        if (a(j, i) == 1000) last = i
      end do
    end do
    diagonals = 0
    do j = 1, n
      do i = 1, n
        diagonals(i + j) = mod(diagonals(i + j) * 3 + a(j, i), 1000)
      end do
    end do
    print '(3i10)', sum(c), last, sum(diagonals)
  end subroutine

  subroutine stencil(n)
    integer, intent(in) :: n
    integer, allocatable :: old(:, :), new(:, :)
    integer :: i, j, step, change
    allocate(old(0:n + 1, 0:n + 1), new(n, n))
    old = 0
    old(:, 0) = 4096
    do step = 1, 20
      do j = 1, n
        do i = 1, n
          new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4 + mod(i * j, 3)
        end do
      end do
      change = maxval(abs(new - old(1:n, 1:n)))
      old(1:n, 1:n) = new
    end do
    print '(4i10)', i, j, change, sum(old)
  end subroutine
end program

! Vectorised loops give the bits of the C library's functions, for usual and unusual arguments.
! flags: -O2
program vector_functions
  implicit none
  integer, parameter :: n = 4000
  real(8) :: x(n), y(n), u(n), v(n)
  integer :: round, rounds, seeds, i
  character(12) :: argument

  rounds = 2
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *) rounds
  call random_seed(size=seeds)
  call random_seed(put=[(i, i=1, seeds)])
  do round = 1, rounds
    call random_number(u)
    call random_number(v)
    call compare(4 * u, 6 * v - 3)
    call compare(1500 * u - 750, v)
    call compare(1 + (u - 0.5d0) * 2d0**(-int(30 * v)), 1d3 * v)
    call compare(1 + (u - 0.5d0) / 4, 1d3 * v)
    call compare(10**(40 * u - 30), 8 * v - 4)
    call compare(nint(1d4 * u) * acos(0d0) + 10**(-12 * v), v)
  end do
  x = 0
  x(:9) = [0d0, -0d0, 1d0, -1d0, huge(x), tiny(x), tiny(x) / 4, 1 / x(n), x(n) / x(n)]
  do i = 1, 9
    y = x(i)
    call compare(x, y)
  end do
contains
  subroutine compare(x, y)
    real(8), intent(in) :: x(n), y(n)
    real(8) :: doubles(n, 5)
    real :: singles(n, 4)
    ! These keep the second loop scalar.
    real(8), volatile :: a, b
    integer :: i

    do i = 1, n
      doubles(i, 1) = exp(x(i))
      doubles(i, 2) = log(x(i))
      doubles(i, 3) = x(i)**y(i)
      doubles(i, 4) = sin(x(i))
      doubles(i, 5) = cos(x(i))
    end do
    singles(:, 1) = exp(real(x))
    singles(:, 2) = real(x)**real(y)
    singles(:, 3) = sin(real(x))
    singles(:, 4) = cos(real(x))
    do i = 1, n
      a = x(i)
      b = y(i)
      if (.not. all(same(doubles(i, :), [exp(a), log(a), a**b, sin(a), cos(a)]))) then
        print *, a, b, same(doubles(i, :), [exp(a), log(a), a**b, sin(a), cos(a)])
        error stop 1
      end if
      if (.not. all(same(dble(singles(i, :)), &
                         dble([exp(real(a)), real(a)**real(b), sin(real(a)), cos(real(a))])))) then
        print *, a, b, singles(i, :)
        error stop 2
      end if
    end do
  end subroutine

  elemental logical function same(first, second)
    real(8), intent(in) :: first, second
    same = transfer(first, 0_8) == transfer(second, 0_8) .or. (first /= first .and. second /= second)
  end function
end program

! flags: -fopenacc
! One routine runs on the host and on the device, over every kind of operation.
module operations
  implicit none
  type results
    integer(8) :: whole(40)
    real(8) :: fraction(20)
  end type
contains
  pure subroutine compute(seed, r)
    !$acc routine seq
    integer, intent(in) :: seed
    type(results), intent(out) :: r
    integer(1) :: b
    integer(2) :: h
    integer(8) :: w
    real :: x
    real(8) :: y
    complex(8) :: z
    logical(1) :: odd
    character(8) :: text

    b = int(mod(seed * 7, 120), 1); h = int(seed * 131, 2); w = int(seed, 8) * 987654321987_8
    x = seed * 0.25; y = seed / 3.0d0; z = cmplx(x, y, 8); odd = btest(seed, 0)
    text = 'device'
    text(3:) = text(:6)
    if (odd) text = adjustr(text)
    r%whole = [integer(8) :: b / 3_1, mod(b, 5_1), ishft(b, 3), ishft(b, -2), shifta(b, 2), leadz(b), trailz(b), &
      popcnt(b), abs(b), not(b), h / 7_2, ishftc(h, 5), max(h, 100_2), leadz(h), ibits(h, 3, 9), w / 1001, &
      modulo(w, 77_8), ishft(w, -13), ishft(w, mod(abs(seed), 20)), trailz(w), popcnt(w), leadz(w), seed**3, &
      sign(5, seed), nint(x), floor(x), ceiling(y), int(y, 1), int(x, 8), merge(1, 2, odd .neqv. seed > 0), &
      merge(1, 2, blt(seed, 40)), transfer(x, 1), index(text, 'vi'), ichar(text(4:4)), len_trim(text), &
      merge(1, 2, text < 'dedf'), 2**mod(abs(seed), 9), classify(seed), dim(seed, 3), exponent(y)]
    z = twice(z) * conjg(z + 1) / (2, 1)
    r%fraction = [real(8) :: x / 7, sqrt(abs(y)), anint(x), aint(y), sign(x, -real(y)), real(w), real(b, 8), &
      real(y), min(x, 3.0), z%re, z%im, abs(z), y**3, mod(y, 2.5d0), sin(y), cos(x), exp(y / 50), &
      log(abs(y) + 1), atan2(y, 2d0), abs(x)**1.5]
  end subroutine

  pure complex(8) function twice(z)
    !$acc routine seq
    complex(8), value :: z
    twice = z + z
  end function

  pure integer function classify(n)
    !$acc routine seq
    integer, intent(in) :: n
    integer, parameter :: primes(4) = [2, 3, 5, 7]
    select case (n)
    case (:-10); classify = 1
    case (0, 4, 6:8); classify = primes(1 + mod(n, 4))
    case default; classify = -n
    end select
  end function
end module

program arithmetic
  use operations
  implicit none
  type(results) :: device(-60:60), host
  integer :: i

  !$acc parallel loop copyout(device)
  do i = -60, 60
    call compute(i, device(i))
  end do
  do i = -60, 60
    call compute(i, host)
    if (any(host%whole /= device(i)%whole)) error stop 'integers differ'
    ! Fused multiply-add and the maths libraries differ in the last bits, of real(4) at worst.
    if (any(abs(host%fraction - device(i)%fraction) > 3d-7 * abs(host%fraction))) error stop 'reals differ'
  end do
end program

!> The error, gamma and Bessel functions.
module ferrotran_device_special
  use ferrotran_device_exponential
  use ferrotran_device_circular
  implicit none

contains

  !> For |x| < 1.
  pure real(8) function small_erf(x) result(y)
    real(8), value :: x
    ! erf(x) / x - 1, in x**2
    real(8), parameter :: terms(*) = [ &
      5.957176147748911d-11, -1.1372848856791674d-09, 1.4659775274047436d-08, &
      -1.6350312701054695d-07, 1.6461000484121368d-06, -1.4925595266831182d-05, &
      0.0001205533111164271d0, -0.000854832698083379d0, 0.0052239776248180145d0, &
      -0.026866170645076792d0, 0.11283791670954879d0, -0.3761263890318375d0, 0.1283791670955126d0]
    y = fma(polynomial(x * x, size(terms), terms), x, x)
  end function

  !> For x >= 1/2.
  pure real(8) function large_erfc(x) result(y)
    real(8), value :: x
    ! (1 + 2 x) exp(x**2) erfc(x) - 1, in (x - 4) / (x + 4), for x up to 28
    real(8), parameter :: terms(*) = [ &
      -1.047729053190046d-08, -1.2222259407150892d-08, 1.0568274700294144d-07, &
      6.701969044798812d-08, -8.22563737865756d-07, 2.9956345812748906d-07, 5.70864647649427d-06, &
      -1.1224735767217475d-05, -2.4398985711824673d-05, 0.00015062249646839092d0, &
      -0.00019925671284506328d0, -0.0007577734489939099d0, 0.005031969975495579d0, &
      -0.016197734038220418d0, 0.03716751553820259d0, -0.06633036581361086d0, &
      0.09373283499828665d0, -0.1010390660362536d0, 0.06809705425469482d0, &
      0.015379652102619023d0, -0.13962111684056253d0, 0.2329951186255525d0]
    type(pair) :: square, t
    if (x > 28) x = 28
    square = exact_product(x, x)
    t = ordered_sum(1d0, polynomial((x - 4) / (x + 4), size(terms), terms)) / exact_sum(1d0, 2 * x)
    y = scaled_exp(-square%high, -square%low, 0)
    y = fma(y, t%high, y * t%low)
  end function

  pure real(8) function device_erf(x) result(y) bind(c, name="ferrotran_device_erf")
    real(8), value :: x
    if (abs(x) < 1) then
      y = small_erf(x)
    else
      y = sign(1 - large_erfc(abs(x)), x)
    end if
  end function

  pure real(8) function device_erfc(x) result(y) bind(c, name="ferrotran_device_erfc")
    real(8), value :: x
    if (abs(x) < 0.5d0) then
      y = 1 - small_erf(x)
    else
      y = large_erfc(abs(x))
      if (x < 0) y = 2 - y
    end if
  end function

  !> log |gamma(x)|, for |x| from 2**-60 to 2**60 and not at a pole.
  pure type(pair) function precise_log_gamma(x) result(y)
    real(8), value :: x
    !> Stirling's series, whose coefficients are B(2 k) / (2 k (2 k - 1)).
    real(8), parameter :: terms(*) = [-3617d0 / 122400, 1d0 / 156, -691d0 / 360360, 1d0 / 1188, &
      -1d0 / 1680, 1d0 / 1260, -1d0 / 360, 1d0 / 12]
    type(pair), parameter :: log_root_two_pi = pair(0.9189385332046728d0, -3.8782941580672414d-17)
    type(pair) :: t, factors
    real(8) :: halves
    t = pair(abs(x))
    factors = one
    if (x < 0) then
      ! gamma(x) gamma(-x) = -pi / (x sin(pi x))
      halves = anint(2 * x)
      factors = sine(int(iand(int(halves, 8), 3_8)), pi * pair(x - halves / 2))
      factors = pi / (factors * pair(sign(x, factors%high)))
    end if
    do while (t%high < 12)
      factors = factors * t
      t = t + one
    end do
    y = (t - pair(0.5d0)) * precise_log(t) - t + log_root_two_pi - precise_log(factors)
    y = y + pair(polynomial(1 / t%high**2, size(terms), terms) / t%high)
    if (x < 0) y = -y
  end function

  pure real(8) function device_tgamma(x) result(y) bind(c, name="ferrotran_device_tgamma")
    real(8), value :: x
    type(pair) :: logarithm
    if (abs(x) < 2d0**(-60)) then
      y = 1 / x
    else if (x /= x .or. x < 0 .and. aint(x) == x) then
      y = not_a_number
    else
      logarithm = precise_log_gamma(min(x, 200d0))
      y = scaled_exp(logarithm%high, logarithm%low, 0)
      if (x < 0 .and. x - 2 * aint(x / 2) > -1) y = -y
    end if
  end function

  pure real(8) function device_lgamma(x) result(y) bind(c, name="ferrotran_device_lgamma")
    real(8), value :: x
    ! log(gamma(1 + t)) / t, for |t| < 1/16
    real(8), parameter :: terms(*) = [ &
      0.08419629281125983d0, -0.09186132361189882d0, 0.10009574788990372d0, &
      -0.11133027047999558d0, 0.12550967704508242d0, -0.14404990486916128d0, &
      0.16955717699052056d0, -0.20738555102125417d0, 0.27058080842778687d0, &
      -0.40068563438653393d0, 0.8224670334241132d0, -0.5772156649015329d0]
    type(pair) :: logarithm
    real(8) :: t
    t = x - anint(x)
    if (abs(x) < 2d0**(-60)) then
      y = -device_log(abs(x))
    else if (x < 0 .and. aint(x) == x) then
      y = infinity
    else if (.not. x < 2d0**60) then
      y = x * (device_log(x) - 1)
    else if (x > 0.5d0 .and. x < 2.5d0 .and. abs(t) < 0.0625d0) then
      ! Near its zeros the general way would keep only the absolute error small.
      logarithm = exact_product(t, polynomial(t, size(terms), terms))
      if (x > 1.5d0) logarithm = logarithm + precise_log(pair(x - 1))
      y = logarithm%high + logarithm%low
    else
      logarithm = precise_log_gamma(x)
      y = logarithm%high
    end if
  end function

  !> The Bessel functions of orders 0 and 1, for 0 < x < 25: Miller's backward recurrence gives
  !> the first kind, and Neumann's sums of its terms give the second.
  pure subroutine near_bessel(x, j0, j1, y0, y1)
    real(8), value :: x
    real(8), intent(out) :: j0, j1, y0, y1
    real(8) :: odd, total, weight, logarithm
    integer :: k
    j0 = 1
    j1 = x / 2
    y0 = 0
    y1 = 0
    total = 1
    if (x > 2d0**(-30)) then
      j0 = 2d0**(-500)
      j1 = 0
      total = 0
      do k = int(0.5d0 * x + 3 * sqrt(x)) + 8, 1, -1
        odd = 4 * k * j0 / x - j1
        weight = merge(-1d0, 1d0, btest(k, 0)) / k
        total = total + 2 * j0
        y0 = fma(-2 * weight, j0, y0)
        y1 = fma(weight, odd - j1, y1)
        j0 = (4 * k - 2) * odd / x - j0
        j1 = odd
      end do
      total = total + j0
    end if
    j0 = j0 / total
    j1 = j1 / total
    logarithm = device_log(x) - 0.11593151565841245d0
    y0 = fma(logarithm, j0, y0 / total) / half_pi%high
    y1 = fma(logarithm, j1, y1 / total) / half_pi%high - j0 / half_pi%high / x
  end subroutine

  !> The Bessel functions of order 0 or 1 for a finite x >= 25, by Hankel's expansion.
  pure subroutine far_bessel(order, x, j, y)
    integer, value :: order
    real(8), value :: x
    real(8), intent(out) :: j, y
    type(pair) :: r, sin_x, cos_x
    real(8) :: p, q, term
    integer :: k, quadrant
    p = 0
    q = 0
    term = 1
    do k = 1, 21, 2
      term = term * (4 * order - (2 * k - 1)**2) / (8 * k * x)
      q = q + term
      term = -term * (4 * order - (2 * k + 1)**2) / (8 * (k + 1) * x)
      p = p + term
    end do
    call reduce(x, quadrant, r)
    sin_x = sine(quadrant - order, r)
    cos_x = sine(quadrant - order + 1, r)
    ! These are sqrt(2) times the cosine and sine of the phase, which is pi / 4 less.
    r = sin_x + cos_x
    sin_x = sin_x - cos_x
    term = 0.5641895835477563d0 / sqrt(x)
    j = term * (r%high + (p * r%high - q * sin_x%high))
    y = term * (sin_x%high + (p * sin_x%high + q * r%high))
  end subroutine

  !> A Bessel function by forward recurrence, which for the first kind needs order <= max(x, 1).
  pure real(8) function rising_bessel(order, x, is_first_kind) result(y)
    integer, value :: order
    real(8), value :: x
    logical, value :: is_first_kind
    real(8) :: j0, j1, y0, y1, next, after
    integer :: k
    if (x < 25) then
      call near_bessel(x, j0, j1, y0, y1)
    else
      call far_bessel(0, x, j0, y0)
      call far_bessel(1, x, j1, y1)
    end if
    y = merge(j0, y0, is_first_kind)
    next = merge(j1, y1, is_first_kind)
    do k = 1, order
      after = merge(next, 2d0 * k * next / x - y, next == -infinity)
      y = next
      next = after
    end do
    if (x == infinity) y = 0
  end function

  pure real(8) function device_jn(order, x) result(y) bind(c, name="ferrotran_device_jn")
    integer, value :: order
    real(8), value :: x
    real(8) :: ratio
    integer :: n, rising, k
    n = abs(order)
    rising = n
    if (abs(x) < n) rising = max(1, int(abs(x)))
    y = rising_bessel(rising, abs(x), .true.)
    ratio = 0
    do k = merge(n + int(sqrt(40d0 * n)) + 20, 0, rising < n), rising + 1, -1
      ratio = abs(x) / (2d0 * k - abs(x) * ratio)
      if (k <= n) y = y * ratio
    end do
    if (btest(n, 0) .and. (is_negative(x) .neqv. order < 0)) y = -y
  end function

  pure real(8) function device_yn(order, x) result(y) bind(c, name="ferrotran_device_yn")
    integer, value :: order
    real(8), value :: x
    y = irregular_log(x)
    if (x > 0) y = rising_bessel(abs(order), x, .false.)
    if (btest(order, 0) .and. order < 0) y = -y
  end function

  pure real(8) function device_j0(x) result(y) bind(c, name="ferrotran_device_j0")
    real(8), value :: x
    y = rising_bessel(0, abs(x), .true.)
  end function

  pure real(8) function device_j1(x) result(y) bind(c, name="ferrotran_device_j1")
    real(8), value :: x
    y = sign(1d0, x) * rising_bessel(1, abs(x), .true.)
  end function

  pure real(8) function device_y0(x) result(y) bind(c, name="ferrotran_device_y0")
    real(8), value :: x
    y = device_yn(0, x)
  end function

  pure real(8) function device_y1(x) result(y) bind(c, name="ferrotran_device_y1")
    real(8), value :: x
    y = device_yn(1, x)
  end function
end module

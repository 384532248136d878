!> Powers, logarithms, the hyperbolic functions, and the exact operations on exponents.
module ferrotran_device_exponential
  use ferrotran_device_pairs
  implicit none

contains

  pure real(8) function device_logb(x) result(y) bind(c, name="ferrotran_device_logb")
    real(8), value :: x
    integer :: biased
    biased = int(ibits(transfer(x, 0_8), 52, 11))
    if (biased == 2047) then
      y = abs(x)
    else if (biased > 0) then
      y = biased - 1023
    else if (x == 0) then
      y = -infinity
    else
      y = ibits(transfer(x * 2d0**54, 0_8), 52, 11) - 1077
    end if
  end function

  pure real(8) function device_scalbn(x, n) result(y) bind(c, name="ferrotran_device_scalbn")
    real(8), value :: x
    integer, value :: n
    integer :: rest, step, i
    y = x
    rest = max(-2200, min(n, 2200))
    ! The small steps come first, so that only the last can round.
    do i = 2, 0, -1
      step = rest - max(-1000 * i, min(rest, 1000 * i))
      y = y * power_of_two(step)
      rest = rest - step
    end do
  end function

  pure real(8) function device_nextafter(x, toward) result(y) &
      bind(c, name="ferrotran_device_nextafter")
    real(8), value :: x, toward
    if (x /= x .or. toward /= toward) then
      y = x + toward
    else if (x == toward) then
      y = toward
    else if (x == 0) then
      y = sign(transfer(1_8, x), toward)
    else
      y = transfer(transfer(x, 0_8) + merge(1, -1, (toward > x) .eqv. (x > 0)), x)
    end if
  end function

  pure real(8) function device_fmod(x, divisor) result(y) bind(c, name="ferrotran_device_fmod")
    real(8), value :: x, divisor
    real(8) :: multiple
    y = abs(x)
    if (.not. (y < infinity .and. abs(divisor) > 0)) y = not_a_number
    ! Each step is exact, and takes up to 50 bits of the quotient.
    do while (y >= abs(divisor))
      multiple = abs(divisor)
      if (y > multiple * 2d0**50) then
        multiple = device_scalbn(multiple, max(0, int(device_logb(y) - device_logb(divisor)) - 49))
      end if
      y = fma(-aint(y / multiple), multiple, y)
      if (y < 0) y = y + multiple
    end do
    y = sign(y, x)
  end function

  pure real(8) function device_hypot(a, b) result(y) bind(c, name="ferrotran_device_hypot")
    real(8), value :: a, b
    real(8) :: large, small, down, up
    large = merge(abs(a), abs(b), abs(a) > abs(b))
    small = merge(abs(b), abs(a), abs(a) > abs(b))
    down = merge(2d0**(-600), merge(2d0**600, 1d0, large < 2d0**(-400)), large > 2d0**400)
    up = merge(2d0**600, merge(2d0**(-600), 1d0, large < 2d0**(-400)), large > 2d0**400)
    y = sqrt(fma(large * down, large * down, (small * down)**2)) * up
    if (large == infinity .or. small == infinity) y = infinity
  end function

  !> exp(high + low) * 2**shift, for a small shift.
  pure real(8) function scaled_exp(high, low, shift) result(y)
    real(8), value :: high, low
    integer, value :: shift
    real(8) :: k, r, p
    integer :: n
    if (abs(high) > 1000) then
      high = sign(1000d0, high)
      low = 0
    end if
    k = fma(high, 1.4426950408889634d0, rounder)
    n = int(transfer(k, 0_8) - transfer(rounder, 0_8)) + shift
    k = k - rounder
    r = fma(-k, log_2%high, high) + fma(-k, log_2%low, low)
    ! (exp(r) - 1 - r) / r**2, for |r| < 0.347
    p = fma(2.0914773728108097d-09, r, 2.5105337260400808d-08)
    p = fma(fma(p, r, 2.75572734341468d-07), r, 2.7557255110940995d-06)
    p = fma(fma(p, r, 2.4801587325713023d-05), r, 0.00019841269875048935d0)
    p = fma(fma(p, r, 0.00138888888888837d0), r, 0.00833333333332607d0)
    p = fma(fma(p, r, 0.04166666666666667d0), r, 0.1666666666666667d0)
    p = fma(p, r, 0.5d0)
    y = 1 + fma(p * r, r, r)
    y = y * power_of_two(shifta(n, 1)) * power_of_two(n - shifta(n, 1))
  end function

  pure real(8) function device_exp(x) result(y) bind(c, name="ferrotran_device_exp")
    real(8), value :: x
    y = scaled_exp(x, 0d0, 0)
  end function

  !> Splits a positive, finite x into 2**k * (2 + u) / (2 - u), with |u| < 0.344.
  pure subroutine split(x, k, u)
    real(8), value :: x
    real(8), intent(out) :: k
    type(pair), intent(out) :: u
    real(8) :: f, inverse
    integer(8) :: bits, n
    bits = transfer(merge(x * 2d0**54, x, x < tiny(x)), 0_8)
    n = shifta(bits - transfer(sqrt(0.5d0), 0_8), 52)
    k = int(n) - merge(54, 0, x < tiny(x))
    f = transfer(bits - shiftl(n, 52), x) - 1
    inverse = 1 / (2 + f)
    u%high = 2 * f * inverse
    u%low = fma(-u%high, f, 2 * (f - u%high)) * inverse
  end subroutine

  !> The logarithm of what is zero, negative or not finite.
  pure real(8) function irregular_log(x) result(y)
    real(8), value :: x
    y = merge(-infinity, merge(x, not_a_number, x > 0), x == 0)
  end function

  pure real(8) function device_log(x) result(y) bind(c, name="ferrotran_device_log")
    real(8), value :: x
    type(pair) :: u
    real(8) :: k, z, p
    call split(x, k, u)
    z = u%high**2
    ! (2 atanh(u / 2) - u) / u**3, in z = u**2
    p = fma(4.460765853513077d-06, z, 1.871542240010725d-05)
    p = fma(fma(p, z, 8.878364529636525d-05), z, 0.0004340275608426594d0)
    p = fma(fma(p, z, 0.0022321428614137414d0), z, 0.012499999999968512d0)
    p = fma(p, z, 0.08333333333333337d0)
    y = fma(k, log_2%high, u%high + fma(p * z, u%high, fma(k, log_2%low, u%low)))
    if (.not. (x > 0 .and. x < infinity)) y = irregular_log(x)
  end function

  !> The logarithm of a positive, finite number, to about 65 bits.
  pure type(pair) function precise_log(x) result(y)
    type(pair), intent(in) :: x
    type(pair), parameter :: twelfth = pair(0.08333333333333333d0, 4.625929269271485d-18)
    type(pair) :: u, square
    real(8) :: k, z, p
    call split(x%high, k, u)
    square = u * u
    z = square%high
    ! (2 atanh(u / 2) - u - u**3 / 12) / u**5, in z = u**2
    p = fma(5.1321351164070185d-08, z, 1.994376826434747d-07)
    p = fma(fma(p, z, 8.977367632603517d-07), z, 4.0689991711344275d-06)
    p = fma(fma(p, z, 1.8780048537368907d-05), z, 8.877840908033454d-05)
    p = fma(fma(p, z, 0.0004340277777778993d0), z, 0.0022321428571428566d0)
    p = fma(p, z, 0.0125d0)
    y = u + u * square * ordered_sum(twelfth%high, fma(p, z, twelfth%low))
    y = pair(k) * log_2 + y
    if (x%low /= 0) y = y + pair(x%low / x%high)
  end function

  !> log(1 + x)
  pure real(8) function log_one_plus(x) result(y)
    real(8), value :: x
    type(pair) :: precise
    if (abs(x) < 2d0**(-30)) then
      y = fma(-x / 2, x, x)
    else if (x > -1 .and. x < infinity) then
      precise = precise_log(exact_sum(1d0, x))
      y = precise%high
    else
      y = irregular_log(1 + x)
    end if
  end function

  pure real(8) function device_log10(x) result(y) bind(c, name="ferrotran_device_log10")
    real(8), value :: x
    type(pair) :: precise
    precise = precise_log(pair(x)) * pair(0.4342944819032518d0, 1.098319650216765d-17)
    y = precise%high
    if (.not. (x > 0 .and. x < infinity)) y = irregular_log(x)
  end function

  !> Makes base**power of `magnitude`, which is |base|**power where that is an ordinary case.
  pure real(8) function signed_power(magnitude, base, power) result(y)
    real(8), value :: magnitude, base, power
    y = magnitude
    if (base > 0 .and. base < infinity .and. abs(power) < infinity) return
    if (power == 0 .or. base == 1 .or. base == -1 .and. abs(power) == infinity) then
      y = 1
    else if (base /= base .or. power /= power) then
      y = base + power
    else if (base == 0 .or. abs(base) == infinity .or. abs(power) == infinity) then
      y = merge(infinity, 0d0, (abs(base) > 1) .eqv. (power > 0))
    else if (aint(power) /= power) then
      y = not_a_number
    end if
    if (is_negative(base) .and. abs(power - 2 * aint(power / 2)) == 1) y = -y
  end function

  pure real(8) function device_pow(base, power) result(y) bind(c, name="ferrotran_device_pow")
    real(8), value :: base, power
    type(pair) :: logarithm, t
    logarithm = precise_log(pair(abs(base)))
    t = exact_product(logarithm%high, power)
    y = signed_power(scaled_exp(t%high, fma(logarithm%low, power, t%low), 0), base, power)
  end function

  pure real(8) function device_sinh(x) result(y) bind(c, name="ferrotran_device_sinh")
    real(8), value :: x
    real(8) :: z, p
    if (abs(x) < 1) then
      z = x * x
      ! (sinh(x) - x) / x**3, in z = x**2
      p = fma(7.746178593018827d-13, z, 1.6057679623801638d-10)
      p = fma(fma(p, z, 2.5052117695907823d-08), z, 2.7557319191381816d-06)
      p = fma(fma(p, z, 0.00019841269841324198d0), z, 0.008333333333333299d0)
      p = fma(p, z, 0.16666666666666666d0)
      y = fma(p * z, x, x)
    else
      y = scaled_exp(abs(x), 0d0, -1)
      y = sign(y - 0.25d0 / y, x)
    end if
  end function

  pure real(8) function device_cosh(x) result(y) bind(c, name="ferrotran_device_cosh")
    real(8), value :: x
    y = scaled_exp(abs(x), 0d0, -1)
    y = y + 0.25d0 / y
  end function

  pure real(8) function device_tanh(x) result(y) bind(c, name="ferrotran_device_tanh")
    real(8), value :: x
    real(8) :: z, p
    if (abs(x) < 0.625d0) then
      z = x * x
      ! (tanh(x) - x) / x**3, in z = x**2
      p = fma(6.485163482793113d-06, z, -3.12011014257974d-05)
      p = fma(fma(p, z, 9.257116129556769d-05), z, -0.0002375906496055562d0)
      p = fma(fma(p, z, 0.0005896606577757043d0), z, -0.0014557754120478055d0)
      p = fma(fma(p, z, 0.0035921217511549622d0), z, -0.008863235103240878d0)
      p = fma(fma(p, z, 0.021869488519008305d0), z, -0.05396825396789699d0)
      p = fma(fma(p, z, 0.13333333333333042d0), z, -0.3333333333333333d0)
      y = fma(p * z, x, x)
    else
      y = 1 - 2 / (device_exp(2 * abs(x)) + 1)
    end if
    y = sign(y, x)
  end function

  !> log(x + sqrt(x**2 + addend)), for an x that is not tiny.
  pure real(8) function area(x, addend) result(y)
    real(8), value :: x, addend
    type(pair) :: precise
    precise = pair(x)
    if (x < 2d0**30) precise = precise + root(exact_product(x, x) + pair(addend))
    precise = precise_log(precise)
    if (x >= 2d0**30) precise = precise + log_2
    y = merge(precise%high, x, x < infinity)
  end function

  pure real(8) function device_asinh(x) result(y) bind(c, name="ferrotran_device_asinh")
    real(8), value :: x
    y = x
    if (abs(x) > 2d0**(-28)) y = sign(area(abs(x), 1d0), x)
  end function

  pure real(8) function device_acosh(x) result(y) bind(c, name="ferrotran_device_acosh")
    real(8), value :: x
    y = not_a_number
    if (x >= 1) y = area(x, -1d0)
  end function

  pure real(8) function device_atanh(x) result(y) bind(c, name="ferrotran_device_atanh")
    real(8), value :: x
    type(pair) :: precise
    if (abs(x) < 2d0**(-28)) then
      y = x
    else if (abs(x) < 1) then
      precise = precise_log(exact_sum(1d0, x) / exact_sum(1d0, -x))
      y = precise%high / 2
    else
      y = merge(x * infinity, not_a_number, abs(x) == 1)
    end if
  end function
end module

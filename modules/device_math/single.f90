!> Single precision. The commonest functions have code of their own, as many GPUs are slow in
!> double precision; the others round the double result.
module ferrotran_device_single
  use ferrotran_device_special
  use ferrotran_device_complex
  implicit none

  real(4), parameter :: single_rounder = 1.5 * 2.0**23
  real(4), parameter :: log_2_high = 0.6931472, log_2_low = -1.9046542e-09

contains

  pure real(4) function device_expf(x) result(y) bind(c, name="ferrotran_device_expf")
    real(4), value :: x
    real(4) :: k, r, p
    integer :: n
    if (abs(x) > 150) x = sign(150.0, x)
    k = fma(x, 1.442695, single_rounder)
    n = transfer(k, 0) - transfer(single_rounder, 0)
    k = k - single_rounder
    r = fma(-k, log_2_low, fma(-k, log_2_high, x))
    ! (exp(r) - 1 - r) / r**2, for |r| < 0.347
    p = fma(0.0013926269, r, 0.008363247)
    p = fma(fma(p, r, 0.041666552), r, 0.16666576)
    p = fma(p, r, 0.5)
    y = 1 + fma(p * r, r, r)
    y = y * transfer(shiftl(shifta(n, 1) + 127, 23), y)
    y = y * transfer(shiftl(n - shifta(n, 1) + 127, 23), y)
  end function

  pure real(4) function device_logf(x) result(y) bind(c, name="ferrotran_device_logf")
    real(4), value :: x
    real(4) :: k, f, p
    integer :: bits, n
    bits = transfer(merge(x * 2.0**24, x, x < tiny(x)), 0)
    n = shifta(bits - transfer(sqrt(0.5), 0), 23)
    k = n - merge(24, 0, x < tiny(x))
    f = transfer(bits - shiftl(n, 23), x) - 1
    ! (log(1 + f) - f) / f**2, for 1 + f from sqrt(1/2) to sqrt(2)
    p = fma(0.06770598, f, -0.11559264)
    p = fma(fma(p, f, 0.118125245), f, -0.12420562)
    p = fma(fma(p, f, 0.14232244), f, -0.16667546)
    p = fma(fma(p, f, 0.2000145), f, -0.25000012)
    p = fma(fma(p, f, 0.33333322), f, -0.5)
    y = fma(k, log_2_high, f + fma(p * f, f, k * log_2_low))
    if (.not. (x > 0 .and. x <= huge(x))) y = real(irregular_log(real(x, 8)), 4)
  end function

  !> sin(x + quarters * pi / 2)
  pure real(4) function single_sine(x, quarters) result(y)
    real(4), value :: x
    integer, value :: quarters
    type(pair) :: precise
    real(4) :: k, r, z, p
    integer :: quadrant
    if (abs(x) < 2.0**16) then
      k = fma(x, 0.63661975, single_rounder)
      quadrant = transfer(k, 0)
      k = k - single_rounder
      r = fma(-k, -4.371139e-08, fma(-k, 1.5707964, x))
      r = fma(-k, -1.7151245e-15, r)
    else
      call reduce(real(x, 8), quadrant, precise)
      r = real(precise%high, 4)
    end if
    quadrant = quadrant + quarters
    z = r * r
    if (btest(quadrant, 0)) then
      ! (cos(r) - 1) / r**2, in z = r**2
      p = fma(2.4456634e-05, z, -0.0013887533)
      p = fma(fma(p, z, 0.04166665), z, -0.5)
      y = fma(p, z, 1.0)
    else
      ! (sin(r) - r) / r**3, in z = r**2
      p = fma(2.724341e-06, z, -0.00019840036)
      p = fma(fma(p, z, 0.008333332), z, -0.16666667)
      y = fma(p * z, r, r)
    end if
    if (btest(quadrant, 1)) y = -y
  end function

  pure real(4) function device_sinf(x) result(y) bind(c, name="ferrotran_device_sinf")
    real(4), value :: x
    y = merge(x, single_sine(x, 0), x == 0)
  end function

  pure real(4) function device_cosf(x) result(y) bind(c, name="ferrotran_device_cosf")
    real(4), value :: x
    y = single_sine(x, 1)
  end function

  pure real(4) function device_powf(base, power) result(y) bind(c, name="ferrotran_device_powf")
    real(4), value :: base, power
    real(8) :: magnitude
    magnitude = device_exp(power * device_log(real(abs(base), 8)))
    y = real(signed_power(magnitude, real(base, 8), real(power, 8)), 4)
  end function

  pure real(4) function device_nextafterf(x, toward) result(y) &
      bind(c, name="ferrotran_device_nextafterf")
    real(4), value :: x, toward
    if (x /= x .or. toward /= toward) then
      y = x + toward
    else if (x == toward) then
      y = toward
    else if (x == 0) then
      y = sign(transfer(1, x), toward)
    else
      y = transfer(transfer(x, 0) + merge(1, -1, (toward > x) .eqv. (x > 0)), x)
    end if
  end function

  pure real(4) function device_logbf(x) result(y) bind(c, name="ferrotran_device_logbf")
    real(4), value :: x
    y = real(device_logb(real(x, 8)), 4)
  end function

  pure real(4) function device_log10f(x) result(y) bind(c, name="ferrotran_device_log10f")
    real(4), value :: x
    y = real(device_log10(real(x, 8)), 4)
  end function

  pure real(4) function device_tanf(x) result(y) bind(c, name="ferrotran_device_tanf")
    real(4), value :: x
    y = real(device_tan(real(x, 8)), 4)
  end function

  pure real(4) function device_asinf(x) result(y) bind(c, name="ferrotran_device_asinf")
    real(4), value :: x
    y = real(device_asin(real(x, 8)), 4)
  end function

  pure real(4) function device_acosf(x) result(y) bind(c, name="ferrotran_device_acosf")
    real(4), value :: x
    y = real(device_acos(real(x, 8)), 4)
  end function

  pure real(4) function device_atanf(x) result(y) bind(c, name="ferrotran_device_atanf")
    real(4), value :: x
    y = real(device_atan(real(x, 8)), 4)
  end function

  pure real(4) function device_sinhf(x) result(y) bind(c, name="ferrotran_device_sinhf")
    real(4), value :: x
    y = real(device_sinh(real(x, 8)), 4)
  end function

  pure real(4) function device_coshf(x) result(y) bind(c, name="ferrotran_device_coshf")
    real(4), value :: x
    y = real(device_cosh(real(x, 8)), 4)
  end function

  pure real(4) function device_tanhf(x) result(y) bind(c, name="ferrotran_device_tanhf")
    real(4), value :: x
    y = real(device_tanh(real(x, 8)), 4)
  end function

  pure real(4) function device_asinhf(x) result(y) bind(c, name="ferrotran_device_asinhf")
    real(4), value :: x
    y = real(device_asinh(real(x, 8)), 4)
  end function

  pure real(4) function device_acoshf(x) result(y) bind(c, name="ferrotran_device_acoshf")
    real(4), value :: x
    y = real(device_acosh(real(x, 8)), 4)
  end function

  pure real(4) function device_atanhf(x) result(y) bind(c, name="ferrotran_device_atanhf")
    real(4), value :: x
    y = real(device_atanh(real(x, 8)), 4)
  end function

  pure real(4) function device_erff(x) result(y) bind(c, name="ferrotran_device_erff")
    real(4), value :: x
    y = real(device_erf(real(x, 8)), 4)
  end function

  pure real(4) function device_erfcf(x) result(y) bind(c, name="ferrotran_device_erfcf")
    real(4), value :: x
    y = real(device_erfc(real(x, 8)), 4)
  end function

  pure real(4) function device_tgammaf(x) result(y) bind(c, name="ferrotran_device_tgammaf")
    real(4), value :: x
    y = real(device_tgamma(real(x, 8)), 4)
  end function

  pure real(4) function device_lgammaf(x) result(y) bind(c, name="ferrotran_device_lgammaf")
    real(4), value :: x
    y = real(device_lgamma(real(x, 8)), 4)
  end function

  pure real(4) function device_j0f(x) result(y) bind(c, name="ferrotran_device_j0f")
    real(4), value :: x
    y = real(device_j0(real(x, 8)), 4)
  end function

  pure real(4) function device_j1f(x) result(y) bind(c, name="ferrotran_device_j1f")
    real(4), value :: x
    y = real(device_j1(real(x, 8)), 4)
  end function

  pure real(4) function device_y0f(x) result(y) bind(c, name="ferrotran_device_y0f")
    real(4), value :: x
    y = real(device_y0(real(x, 8)), 4)
  end function

  pure real(4) function device_y1f(x) result(y) bind(c, name="ferrotran_device_y1f")
    real(4), value :: x
    y = real(device_y1(real(x, 8)), 4)
  end function

  pure real(4) function device_scalbnf(x, n) result(y) bind(c, name="ferrotran_device_scalbnf")
    real(4), value :: x
    integer, value :: n
    y = real(device_scalbn(real(x, 8), n), 4)
  end function

  pure real(4) function device_fmodf(x, divisor) result(y) bind(c, name="ferrotran_device_fmodf")
    real(4), value :: x, divisor
    y = real(device_fmod(real(x, 8), real(divisor, 8)), 4)
  end function

  pure real(4) function device_hypotf(a, b) result(y) bind(c, name="ferrotran_device_hypotf")
    real(4), value :: a, b
    y = real(device_hypot(real(a, 8), real(b, 8)), 4)
  end function

  pure real(4) function device_atan2f(rise, run) result(y) bind(c, name="ferrotran_device_atan2f")
    real(4), value :: rise, run
    y = real(device_atan2(real(rise, 8), real(run, 8)), 4)
  end function

  pure real(4) function device_jnf(order, x) result(y) bind(c, name="ferrotran_device_jnf")
    real(4), value :: x
    integer, value :: order
    y = real(device_jn(order, real(x, 8)), 4)
  end function

  pure real(4) function device_ynf(order, x) result(y) bind(c, name="ferrotran_device_ynf")
    real(4), value :: x
    integer, value :: order
    y = real(device_yn(order, real(x, 8)), 4)
  end function

  pure complex(4) function device_csqrtf(z) result(y) bind(c, name="ferrotran_device_csqrtf")
    complex(4), value :: z
    y = cmplx(device_csqrt(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_cexpf(z) result(y) bind(c, name="ferrotran_device_cexpf")
    complex(4), value :: z
    y = cmplx(device_cexp(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_clogf(z) result(y) bind(c, name="ferrotran_device_clogf")
    complex(4), value :: z
    y = cmplx(device_clog(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_csinf(z) result(y) bind(c, name="ferrotran_device_csinf")
    complex(4), value :: z
    y = cmplx(device_csin(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_ccosf(z) result(y) bind(c, name="ferrotran_device_ccosf")
    complex(4), value :: z
    y = cmplx(device_ccos(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_ctanf(z) result(y) bind(c, name="ferrotran_device_ctanf")
    complex(4), value :: z
    y = cmplx(device_ctan(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_csinhf(z) result(y) bind(c, name="ferrotran_device_csinhf")
    complex(4), value :: z
    y = cmplx(device_csinh(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_ccoshf(z) result(y) bind(c, name="ferrotran_device_ccoshf")
    complex(4), value :: z
    y = cmplx(device_ccosh(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_ctanhf(z) result(y) bind(c, name="ferrotran_device_ctanhf")
    complex(4), value :: z
    y = cmplx(device_ctanh(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_casinf(z) result(y) bind(c, name="ferrotran_device_casinf")
    complex(4), value :: z
    y = cmplx(device_casin(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_cacosf(z) result(y) bind(c, name="ferrotran_device_cacosf")
    complex(4), value :: z
    y = cmplx(device_cacos(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_catanf(z) result(y) bind(c, name="ferrotran_device_catanf")
    complex(4), value :: z
    y = cmplx(device_catan(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_casinhf(z) result(y) bind(c, name="ferrotran_device_casinhf")
    complex(4), value :: z
    y = cmplx(device_casinh(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_cacoshf(z) result(y) bind(c, name="ferrotran_device_cacoshf")
    complex(4), value :: z
    y = cmplx(device_cacosh(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_catanhf(z) result(y) bind(c, name="ferrotran_device_catanhf")
    complex(4), value :: z
    y = cmplx(device_catanh(cmplx(z, kind=8)), kind=4)
  end function

  pure complex(4) function device_cpowf(base, power) result(y) &
      bind(c, name="ferrotran_device_cpowf")
    complex(4), value :: base, power
    y = cmplx(device_cpow(cmplx(base, kind=8), cmplx(power, kind=8)), kind=4)
  end function
end module

!> The complex functions. A zero's sign chooses the side of a branch cut, as in C; the inverse
!> functions use Kahan's formulas.
module ferrotran_device_complex
  use ferrotran_device_exponential
  use ferrotran_device_circular
  implicit none

contains

  pure complex(8) function times_i(z)
    complex(8), value :: z
    times_i = cmplx(-z%im, z%re, 8)
  end function

  pure complex(8) function over_i(z)
    complex(8), value :: z
    over_i = cmplx(z%im, -z%re, 8)
  end function

  !> factor * exp(x) * 2**shift, which may be finite where exp(x) is not.
  pure real(8) function grown(factor, x, shift) result(y)
    real(8), value :: factor, x
    integer, value :: shift
    y = factor
    if (x > 700 .and. factor /= 0) then
      y = factor * device_exp(x / 2) * scaled_exp(x / 2, 0d0, shift)
    else if (factor /= 0) then
      y = factor * scaled_exp(x, 0d0, shift)
    end if
  end function

  pure complex(8) function device_csqrt(z) result(y) bind(c, name="ferrotran_device_csqrt")
    complex(8), value :: z
    real(8) :: larger, factor, t
    larger = max(abs(z%re), abs(z%im))
    factor = merge(0.25d0, merge(2d0**300, 1d0, larger < 2d0**(-500)), larger > 2d0**500)
    t = device_hypot(z%re * factor**2, z%im * factor**2)
    t = sqrt((abs(z%re) * factor**2 + t) / 2) / factor
    if (abs(z%im) == infinity) then
      y = cmplx(infinity, z%im, 8)
    else if (t == 0) then
      y = cmplx(0, z%im, 8)
    else if (z%re >= 0) then
      y = cmplx(t, z%im / (2 * t), 8)
    else
      y = cmplx(abs(z%im) / (2 * t), sign(t, z%im), 8)
    end if
  end function

  pure complex(8) function device_cexp(z) result(y) bind(c, name="ferrotran_device_cexp")
    complex(8), value :: z
    y = cmplx(grown(device_cos(z%im), z%re, 0), grown(device_sin(z%im), z%re, 0), 8)
  end function

  pure complex(8) function device_clog(z) result(y) bind(c, name="ferrotran_device_clog")
    complex(8), value :: z
    type(pair) :: t
    real(8) :: larger, factor
    larger = max(abs(z%re), abs(z%im))
    if (larger > 0.5d0 .and. larger < 2) then
      t = exact_product(larger, larger) - one
      larger = merge(z%im, z%re, larger == abs(z%re))
      t = t + exact_product(larger, larger)
      y%re = log_one_plus(t%high) / 2
    else
      factor = merge(-60, merge(60, 0, larger < 2d0**(-500)), larger > 2d0**500)
      y = cmplx(z%re * power_of_two(int(factor)), z%im * power_of_two(int(factor)), 8)
      y%re = fma(-factor, log_2%high, device_log(device_hypot(y%re, y%im)))
    end if
    y%im = device_atan2(z%im, z%re)
  end function

  pure complex(8) function device_cpow(base, power) result(y) bind(c, name="ferrotran_device_cpow")
    complex(8), value :: base, power
    if (power == 0) then
      y = 1
    else if (base == 0 .and. power%re > 0) then
      y = 0
    else
      y = device_cexp(power * device_clog(base))
    end if
  end function

  !> The parts are cosh(x) * even and sinh(x) * odd.
  pure complex(8) function hyperbolic(x, even, odd) result(y)
    real(8), value :: x, even, odd
    if (abs(x) > 40) then
      y = cmplx(grown(even, abs(x), -1), sign(1d0, x) * grown(odd, abs(x), -1), 8)
    else
      y = cmplx(device_cosh(x) * even, device_sinh(x) * odd, 8)
    end if
  end function

  pure complex(8) function device_ccosh(z) result(y) bind(c, name="ferrotran_device_ccosh")
    complex(8), value :: z
    y = hyperbolic(z%re, device_cos(z%im), device_sin(z%im))
  end function

  pure complex(8) function device_csinh(z) result(y) bind(c, name="ferrotran_device_csinh")
    complex(8), value :: z
    y = hyperbolic(z%re, device_sin(z%im), device_cos(z%im))
    y = cmplx(y%im, y%re, 8)
  end function

  pure complex(8) function device_ctanh(z) result(y) bind(c, name="ferrotran_device_ctanh")
    complex(8), value :: z
    real(8) :: s, c, h, denominator
    s = device_sin(z%im)
    c = device_cos(z%im)
    if (abs(z%re) > 40) then
      y = cmplx(sign(1d0, z%re), grown(s * c, -2 * abs(z%re), 2), 8)
    else
      h = device_sinh(z%re)
      denominator = fma(h, h, c * c)
      y = cmplx(h * device_cosh(z%re) / denominator, s * c / denominator, 8)
    end if
  end function

  pure complex(8) function device_ccos(z) result(y) bind(c, name="ferrotran_device_ccos")
    complex(8), value :: z
    y = device_ccosh(times_i(z))
  end function

  pure complex(8) function device_csin(z) result(y) bind(c, name="ferrotran_device_csin")
    complex(8), value :: z
    y = over_i(device_csinh(times_i(z)))
  end function

  pure complex(8) function device_ctan(z) result(y) bind(c, name="ferrotran_device_ctan")
    complex(8), value :: z
    y = over_i(device_ctanh(times_i(z)))
  end function

  !> The real parts of asin(z) and acos(z), and the imaginary part of asin(z).
  pure subroutine arcs(z, of_sine, of_cosine, imaginary)
    complex(8), value :: z
    real(8), intent(out) :: of_sine, of_cosine, imaginary
    complex(8) :: a, b
    if (max(abs(z%re), abs(z%im)) > 2d0**40) then
      a = device_clog(cmplx(z%re, abs(z%im), 8))
      of_sine = device_atan2(z%re, abs(z%im))
      of_cosine = a%im
      imaginary = sign(a%re + log_2%high, z%im)
    else
      a = device_csqrt(cmplx(1 - z%re, -z%im, 8))
      b = device_csqrt(cmplx(1 + z%re, z%im, 8))
      of_sine = device_atan2(z%re, a%re * b%re - a%im * b%im)
      of_cosine = 2 * device_atan2(a%re, b%re)
      imaginary = device_asinh(a%re * b%im - a%im * b%re)
    end if
  end subroutine

  pure complex(8) function device_casin(z) result(y) bind(c, name="ferrotran_device_casin")
    complex(8), value :: z
    real(8) :: of_sine, of_cosine, imaginary
    call arcs(z, of_sine, of_cosine, imaginary)
    y = cmplx(of_sine, imaginary, 8)
  end function

  pure complex(8) function device_cacos(z) result(y) bind(c, name="ferrotran_device_cacos")
    complex(8), value :: z
    real(8) :: of_sine, of_cosine, imaginary
    call arcs(z, of_sine, of_cosine, imaginary)
    y = cmplx(of_cosine, -imaginary, 8)
  end function

  pure complex(8) function device_casinh(z) result(y) bind(c, name="ferrotran_device_casinh")
    complex(8), value :: z
    y = over_i(device_casin(times_i(z)))
  end function

  pure complex(8) function device_cacosh(z) result(y) bind(c, name="ferrotran_device_cacosh")
    complex(8), value :: z
    y = device_cacos(z)
    y = cmplx(abs(y%im), sign(y%re, z%im), 8)
  end function

  pure complex(8) function device_catanh(z) result(y) bind(c, name="ferrotran_device_catanh")
    complex(8), value :: z
    real(8) :: x, length
    x = abs(z%re)
    length = device_hypot(1 - x, z%im)
    if (length > 2d0**60) then
      y = cmplx(merge(0d0, x / length / length, length == infinity), sign(half_pi%high, z%im), 8)
    else
      y%re = log_one_plus(4 * x / length / length) / 4
      if (length < 2d0**(-60)) y%re = (log_2%high - device_log(length)) / 2
      y%im = device_atan2(2 * z%im, fma(1 - x, 1 + x, -z%im**2)) / 2
    end if
    y%re = sign(y%re, z%re)
  end function

  pure complex(8) function device_catan(z) result(y) bind(c, name="ferrotran_device_catan")
    complex(8), value :: z
    y = over_i(device_catanh(times_i(z)))
  end function
end module

! The library of device code, run on the host against quadruple precision. With an argument, it
! takes that many samples of each range and prints the largest errors, in units in the last place.
include "../../../modules/device_math/pairs.f90"
include "../../../modules/device_math/exponential.f90"
include "../../../modules/device_math/circular.f90"
include "../../../modules/device_math/special.f90"
include "../../../modules/device_math/complex.f90"
include "../../../modules/device_math/single.f90"

program device_math
  use ferrotran_device_single
  implicit none
  real(8), parameter :: edges(*) = [0d0, 5d-324, 1d-310, tiny(1d0), 1d-200, 1d-20, 0.5d0, 1d0, &
    1.5d0, 2d0, 3d0, 709.7d0, 710.4d0, 745d0, 2d0**53, 6381956970095103d0 * 2d0**797, huge(1d0), &
    infinity, not_a_number]
  real(8), parameter :: signed_edges(*) = [edges, -edges]
  character(8) :: names(100) = "", argument
  real(8) :: worst(100) = 0, x, y
  integer :: samples = 300, i, j
  integer(8) :: state = 88172645463325252_8

  call get_command_argument(1, argument)
  if (argument /= "") read (argument, *) samples
  do i = 1, size(signed_edges)
    call unary(signed_edges(i))
    do j = 1, size(signed_edges)
      call binary(signed_edges(i), signed_edges(j))
    end do
  end do
  do i = 1, samples
    call unary(uniform(1d0))
    call unary(1 + uniform(1d0) * 2d0**uniform(20d0) / 2**20)
    call unary(uniform(30d0))
    call unary(uniform(750d0))
    call unary(any_size(30d0))
    call unary(any_size(1023d0))
    call unary(anint(uniform(1d4)) * half_pi%high)
    call binary(uniform(4d0), uniform(4d0))
    call binary(any_size(1023d0), any_size(1023d0))
    x = 1 + uniform(0.5d0)
    call binary(x, uniform(700d0) / log(x))
    call binary(any_size(20d0), anint(uniform(30d0)))
    call planar(cmplx(uniform(3d0), uniform(3d0), 8))
    call planar(cmplx(any_size(9d0), any_size(9d0), 8))
    call planar(cmplx(any_size(1023d0), any_size(1023d0), 8))
    call planar(cmplx(uniform(3d0), sign(0d0, uniform(1d0)), 8))
    call planar(cmplx(sign(0d0, uniform(1d0)), uniform(3d0), 8))
    call bessel(int(abs(uniform(12d0))), abs(uniform(60d0)))
    call bessel(int(abs(uniform(3d0))), abs(any_size(40d0)))
  end do
  if (argument /= "") print '(5(a10, f6.2))', (names(i), worst(i), i = 1, count(names /= ""))

contains

  real(8) function uniform(bound)
    real(8), intent(in) :: bound
    state = ieor(state, shiftl(state, 13))
    state = ieor(state, shiftr(state, 7))
    state = ieor(state, shiftl(state, 17))
    uniform = state * 2d0**(-63) * bound
  end function

  real(8) function any_size(exponents)
    real(8), intent(in) :: exponents
    any_size = 2d0**uniform(exponents)
    any_size = sign(any_size, uniform(1d0))
  end function

  subroutine record(name, error, limit)
    character(*), intent(in) :: name
    real(8), intent(in) :: error
    integer, intent(in) :: limit
    integer :: slot
    slot = findloc(names == name .or. names == "", .true., 1)
    names(slot) = name
    worst(slot) = max(worst(slot), error)
    if (error <= limit) return
    print *, name, x, y, "is wrong by", error
    if (argument == "") error stop
  end subroutine

  !> `rounded` is the exact value in the precision of `got`, in which 1 has the last place `place`.
  real(8) function places(got, exact, rounded, place, least) result(error)
    real(8), intent(in) :: got, rounded, place, least
    real(16), intent(in) :: exact
    if (exact /= exact .or. exact == 0 .or. abs(rounded) == infinity) then
      error = 0
      if (transfer(got, 0_8) /= transfer(rounded, 0_8)) error = infinity
      if (got /= got .and. exact /= exact) error = 0
    else
      error = real(abs(got - exact) / max(scale(1.0_16 * place, exponent(exact) - 1), 1.0_16 * least), 8)
    end if
  end function

  subroutine double(name, got, exact, limit)
    character(*), intent(in) :: name
    real(8), intent(in) :: got
    real(16), intent(in) :: exact
    integer, intent(in) :: limit
    call record(name, places(got, exact, real(exact, 8), epsilon(got), edges(2)), limit)
  end subroutine

  subroutine single(name, got, exact)
    character(*), intent(in) :: name
    real(4), intent(in) :: got
    real(16), intent(in) :: exact
    call record(name, places(1d0 * got, exact, 1d0 * real(exact, 4), 2d0**(-23), 2d0**(-149)), 2)
  end subroutine

  subroutine unary(a)
    real(8), intent(in) :: a
    real(16) :: q
    real(4) :: s
    x = a
    q = a
    call double("exp", device_exp(a), exp(q), 2)
    call double("log", device_log(a), log(q), 2)
    call double("log10", device_log10(a), log10(q), 2)
    call double("sin", device_sin(a), sin(q), 2)
    call double("cos", device_cos(a), cos(q), 2)
    call double("tan", device_tan(a), tan(q), 2)
    call double("asin", device_asin(a), asin(q), 2)
    call double("acos", device_acos(a), acos(q), 2)
    call double("atan", device_atan(a), atan(q), 2)
    call double("sinh", device_sinh(a), sinh(q), 2)
    call double("cosh", device_cosh(a), cosh(q), 2)
    call double("tanh", device_tanh(a), tanh(q), 2)
    call double("asinh", device_asinh(a), asinh(q), 2)
    call double("acosh", device_acosh(a), acosh(q), 2)
    call double("atanh", device_atanh(a), atanh(q), 2)
    call double("erf", device_erf(a), erf(q), 2)
    call double("erfc", device_erfc(a), erfc(q), 4)
    call double("tgamma", device_tgamma(a), gamma(q), 4)
    if (a > 0 .or. a < -20 .or. a > -2) call double("lgamma", device_lgamma(a), log_gamma(q), 4)
    s = real(a, 4)
    q = s
    call single("expf", device_expf(s), exp(q))
    call single("logf", device_logf(s), log(q))
    call single("sinf", device_sinf(s), sin(q))
    call single("cosf", device_cosf(s), cos(q))
    call single("tanhf", device_tanhf(s), tanh(q))
  end subroutine

  subroutine binary(a, b)
    real(8), intent(in) :: a, b
    real(16) :: p, q
    integer :: n
    x = a
    y = b
    p = a
    q = b
    n = 2300
    if (abs(b) < n) n = int(b)
    call double("pow", device_pow(a, b), p**q, 2)
    call double("atan2", device_atan2(a, b), atan2(p, q), 2)
    call double("hypot", device_hypot(a, b), hypot(p, q), 2)
    call double("fmod", device_fmod(a, b), mod(p, q), 0)
    call double("scalbn", device_scalbn(a, n), real(real(scale(p, n), 8), 16), 0)
    if (abs(a) < infinity .and. (a < b .or. a > b)) then
      call double("next", device_nextafter(a, b), real(nearest(a, merge(1d0, -1d0, a < b)), 16), 0)
    end if
    p = real(a, 4)
    q = real(b, 4)
    call single("powf", device_powf(real(a, 4), real(b, 4)), p**q)
  end subroutine

  !> The error of a complex value is relative to its modulus.
  subroutine both(name, got, exact)
    character(*), intent(in) :: name
    complex(8), intent(in) :: got
    complex(16), intent(in) :: exact
    if (.not. (abs(exact) < huge(x) .and. abs(exact) > tiny(x))) return
    call record(name, real(abs(got - exact) / scale(2.0_16**(-53), exponent(abs(exact))), 8), 8)
  end subroutine

  subroutine planar(z)
    complex(8), intent(in) :: z
    complex(16) :: q
    x = z%re
    y = z%im
    q = z
    call both("csqrt", device_csqrt(z), sqrt(q))
    call both("cexp", device_cexp(z), exp(q))
    call both("clog", device_clog(z), log(q))
    call both("csin", device_csin(z), sin(q))
    call both("ccos", device_ccos(z), cos(q))
    call both("ctan", device_ctan(z), tan(q))
    call both("csinh", device_csinh(z), sinh(q))
    call both("ccosh", device_ccosh(z), cosh(q))
    call both("ctanh", device_ctanh(z), tanh(q))
    call both("casin", device_casin(z), asin(q))
    call both("cacos", device_cacos(z), acos(q))
    call both("catan", device_catan(z), atan(q))
    call both("casinh", device_casinh(z), asinh(q))
    call both("cacosh", device_cacosh(z), acosh(q))
    call both("catanh", device_catanh(z), atanh(q))
    if (abs(z) < 3 .and. abs(z) > 0.3) call both("cpow", device_cpow(z, (0.5d0, 1d0)), q**(0.5_16, 1))
  end subroutine

  !> Where these oscillate, the error is relative to their amplitude.
  subroutine bessel(n, a)
    integer, intent(in) :: n
    real(8), intent(in) :: a
    real(16) :: first, second, amplitude
    x = a
    y = n
    first = bessel_jn(n, real(a, 16))
    second = bessel_yn(n, real(a, 16))
    amplitude = hypot(first, second) * epsilon(a)
    call record("yn", real(abs(device_yn(n, a) - second) / amplitude, 8), 16)
    if (a < n) amplitude = first * epsilon(a)
    call record("jn", real(abs(device_jn(n, -a) * (-1)**n - first) / amplitude, 8), 16)
  end subroutine
end program

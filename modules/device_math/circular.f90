!> The circular functions and their inverses.
module ferrotran_device_circular
  use ferrotran_device_pairs
  implicit none

contains

  !> Writes x as quadrant * pi / 2 + r, with |r| at most about pi / 4.
  pure subroutine reduce(x, quadrant, r)
    real(8), value :: x
    integer, intent(out) :: quadrant
    type(pair), intent(out) :: r
    real(8) :: k
    if (abs(x) < 2d0**30) then
      k = fma(x, 0.6366197723675814d0, rounder)
      quadrant = int(iand(transfer(k, 0_8), 3_8))
      k = k - rounder
      r = pair(fma(-k, half_pi%high, x), -k * (-1.4973849048591698d-33))
      r = r + exact_product(-k, half_pi%low)
    else
      call reduce_large(x, quadrant, r)
    end if
  end subroutine

  !> Multiplies x by just those digits of 2 / pi that matter, in integers of 26 bits.
  pure subroutine reduce_large(x, quadrant, r)
    real(8), value :: x
    integer, intent(out) :: quadrant
    type(pair), intent(out) :: r
    integer, parameter :: digits_of(-1:46) = [ &
      0, 0, 42722829, 48555073, 21659401, 56087029, 13858563, 28715353, 38736100, 4324945, &
      26128250, 62674459, 29957006, 37899730, 58726692, 49193117, 6588223, 35515164, 46442140, &
      65964067, 24988590, 54822121, 41009306, 54917092, 5137525, 37323603, 15192690, 4585659, &
      58608142, 52426903, 67074070, 25231090, 63202006, 34237727, 28629499, 15891632, 40752081, &
      37709470, 25143477, 55737260, 33225084, 24853767, 15195689, 19476134, 50255852, 18845021, &
      2185228, 50622407]
    integer(8) :: bits, upper, lower, digit, previous, total, carry
    integer :: position, place
    quadrant = 0
    r = pair(not_a_number)
    if (.not. abs(x) < infinity) return
    bits = transfer(x, 0_8)
    upper = ibset(ibits(bits, 26, 26), 26)
    lower = ibits(bits, 0, 26)
    r = pair(0d0)
    previous = 0
    carry = 0
    do place = 8, 0, -1
      ! The 26 offsets the position, so that it is never negative.
      position = int(ibits(bits, 52, 11)) - 1075 + 26 * place + 26
      digit = shiftl(int(digits_of(position / 26 - 1), 8), 26) + digits_of(position / 26)
      digit = ibits(digit, 26 - mod(position, 26), 26)
      total = lower * digit + upper * previous + carry
      previous = digit
      ! Digits of either sign leave a fraction between -1/2 and 1/2.
      carry = shifta(total + 2**25, 26)
      if (place > 0) r = (r + pair(real(total - shiftl(carry, 26), 8))) * pair(2d0**(-26))
    end do
    quadrant = int(iand(merge(-total, total, x < 0), 3_8))
    r = r * half_pi * pair(sign(1d0, x))
  end subroutine

  !> sin(quadrant * pi / 2 + r)
  pure type(pair) function sine(quadrant, r) result(y)
    integer, value :: quadrant
    type(pair), intent(in) :: r
    real(8) :: z, p
    z = r%high**2
    if (btest(quadrant, 0)) then
      ! (cos(r) - 1 + r**2 / 2) / r**4, in z = r**2
      p = fma(-1.1382611119025631d-11, z, 2.087614597263508d-09)
      p = fma(fma(p, z, -2.755731727031051d-07), z, 2.480158729876295d-05)
      p = fma(fma(p, z, -0.0013888888888887395d0), z, 0.041666666666666664d0)
      y = ordered_sum(1d0, -z / 2)
      y = ordered_sum(y%high, fma(p * z, z, fma(-r%high, r%low, y%low)))
    else
      ! (sin(r) - r) / r**3, in z = r**2
      p = fma(-7.586682497157786d-13, z, 1.6058531370931902d-10)
      p = fma(fma(p, z, -2.505210623088241d-08), z, 2.755731921933466d-06)
      p = fma(fma(p, z, -0.0001984126984126506d0), z, 0.008333333333333331d0)
      p = fma(p, z, -0.16666666666666666d0)
      y = ordered_sum(r%high, fma(p * z, r%high, fma(-z / 2, r%low, r%low)))
    end if
    if (btest(quadrant, 1)) y = -y
  end function

  pure real(8) function device_sin(x) result(y) bind(c, name="ferrotran_device_sin")
    real(8), value :: x
    type(pair) :: r
    integer :: quadrant
    call reduce(x, quadrant, r)
    r = sine(quadrant, r)
    y = merge(x, r%high, x == 0)
  end function

  pure real(8) function device_cos(x) result(y) bind(c, name="ferrotran_device_cos")
    real(8), value :: x
    type(pair) :: r
    integer :: quadrant
    call reduce(x, quadrant, r)
    r = sine(quadrant + 1, r)
    y = r%high
  end function

  pure real(8) function device_tan(x) result(y) bind(c, name="ferrotran_device_tan")
    real(8), value :: x
    type(pair) :: r
    integer :: quadrant
    call reduce(x, quadrant, r)
    r = sine(quadrant, r) / sine(quadrant + 1, r)
    y = merge(x, r%high, x == 0)
  end function

  !> The angle of a point of the upper half plane, which is finite and not the origin.
  pure real(8) function angle(rise, run, is_left) result(y)
    type(pair), intent(in) :: rise, run
    logical, value :: is_left
    type(pair) :: t
    real(8) :: z, p
    logical :: is_steep
    is_steep = rise%high > run%high
    t = merge(run, rise, is_steep) / merge(rise, run, is_steep)
    z = t%high**2
    ! (atan(t) - t) / t**3, in z = t**2
    p = fma(-1.1832505417555692d-05, z, 0.0001368724853148122d0)
    p = fma(fma(p, z, -0.0007518472526973822d0), z, 0.002622977891906089d0)
    p = fma(fma(p, z, -0.006575683344151699d0), z, 0.012756172907694298d0)
    p = fma(fma(p, z, -0.020238706986393514d0), z, 0.027567942297344678d0)
    p = fma(fma(p, z, -0.033750132001619734d0), z, 0.03872640214042632d0)
    p = fma(fma(p, z, -0.04308119655330471d0), z, 0.04752086773576656d0)
    p = fma(fma(p, z, -0.05261265735709454d0), z, 0.05882074956371294d0)
    p = fma(fma(p, z, -0.06666636435777692d0), z, 0.07692305354678655d0)
    p = fma(fma(p, z, -0.09090908969557403d0), z, 0.11111111107234799d0)
    p = fma(fma(p, z, -0.14285714285648404d0), z, 0.19999999999999554d0)
    p = fma(p, z, -0.3333333333333333d0)
    t = ordered_sum(t%high, fma(p * z, t%high, fma(-z / 2, t%low, t%low)))
    if (is_steep .neqv. is_left) t = -t
    if (is_steep .or. is_left) t = merge(half_pi, pi, is_steep) + t
    y = t%high
  end function

  pure real(8) function device_atan2(rise, run) result(y) bind(c, name="ferrotran_device_atan2")
    real(8), value :: rise, run
    real(8) :: a, b
    a = abs(rise)
    b = abs(run)
    if (a == infinity .or. b == infinity) then
      a = merge(1d0, 0 * a, a == infinity)
      b = merge(1d0, 0 * b, b == infinity)
    end if
    if (a == 0 .and. b == 0) b = 1
    y = sign(angle(pair(a), pair(b), is_negative(run)), rise)
  end function

  pure real(8) function device_atan(x) result(y) bind(c, name="ferrotran_device_atan")
    real(8), value :: x
    y = device_atan2(x, 1d0)
  end function

  pure real(8) function device_asin(x) result(y) bind(c, name="ferrotran_device_asin")
    real(8), value :: x
    y = sign(angle(pair(abs(x)), root(one - exact_product(x, x)), .false.), x)
  end function

  pure real(8) function device_acos(x) result(y) bind(c, name="ferrotran_device_acos")
    real(8), value :: x
    y = angle(root(one - exact_product(x, x)), pair(abs(x)), x < 0)
  end function
end module

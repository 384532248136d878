! A power that becomes a square root keeps the values of `pow` at infinities and zeros.
real(8), volatile :: x
x = -huge(x)
x = 2 * x
if (.not. all([x**0.5d0, x**1.5d0, x**2.5d0] > huge(x))) error stop 1
if (.not. all([x**(-0.5d0), x**(-1.5d0)] == 0)) error stop 2
if (.not. x**3d0 < -huge(x)) error stop 3
x = -0d0
if (sign(1d0, x**0.5d0) /= 1 .or. .not. x**(-0.5d0) > huge(x)) error stop 4
end

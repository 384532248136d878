# A USE of an IEEE module does not stop vectorisation, unless the procedure reads flags or sets modes.
scaling() {
    cat <<END
module scaling
  use ieee_arithmetic
contains
  elemental real function scaled(x)
    intent(in) x
    scaled = 3 * x
  end function
  subroutine scale_all(a, n)
    real :: a(n)
    $1
    a = scaled(a)
  end subroutine
end module
END
}
scaling '' >plain.f90
scaling 'call ieee_set_rounding_mode(ieee_up)' >rounded.f90
"$FC" -O2 -S plain.f90 rounded.f90
grep -E 'mulps|fmul.*4s' plain.s
if grep -E 'mulps|fmul.*4s' rounded.s; then exit 1; fi

# Coverage counts each procedure once.
"$FC" -O2 --coverage -S plain.f90
if grep '[.]fast' plain.s; then exit 1; fi

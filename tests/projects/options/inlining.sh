# A loop inlines the small procedures of another file, and never runs one that is out of date.
physics() {
    cat > physics.f90 <<END
module physics
  real, parameter :: shares(2) = [1, $1]
  real :: scale = 1
  real, private :: offset = 0
contains
  $2
  elemental real function energy(mass, speed)
    real, intent(in) :: mass, speed
    if (mass < 0) error stop
    energy = offset + scale * mass * square(speed) / shares(1 + count([speed > 0]))
  end function
  pure real function square(x)
    real, intent(in) :: x
    square = x * x
  end function
end module
END
    shift 2
    "$FC" -O2 -c physics.f90 "$@"
}
cat > main.f90 <<'END'
use physics
real :: speeds(100), total
speeds = 2 + command_argument_count()
total = 0
do i = 1, 100
  if (i == 51) scale = 2
  total = total + energy(3.0, speeds(i))
end do
print '(f6.1)', total
end
END
prints() {
    "$FC" main.o physics.o
    test "$(./a.out)" = "$1"
}
# The link takes the mark that `main.o` looks for from `physics.o`.
is_inlined() {
    nm physics.o | grep -q "$(nm main.o | sed -n 's/.* w \(.*energy.body.*\)/\1/p' | grep . || echo nothing)"
}

physics 2 ''
"$FC" -O2 -g -c main.f90
prints ' 900.0'
is_inlined

cp physics.mod before
physics 2 '! The lines move.' -g
is_inlined
sed -i 's/x \* x/x * x * x/; s/offset/shift/' physics.f90
"$FC" -O2 -c physics.f90
cmp physics.mod before
if is_inlined; then exit 1; fi
prints '1800.0'
"$FC" -O2 -c main.f90
is_inlined
prints '1800.0'

for options in '-O2 -ffast-math' '-O2 -fno-inline' -O1; do
    "$FC" $options -c main.f90
    if is_inlined; then exit 1; fi
done
head -c 300 physics.inl > cut
mv cut physics.inl
"$FC" -O2 -c main.f90
prints '1800.0'

physics 2 '' -O0
test ! -e physics.inl
echo mine > physics.inl
physics 2 ''
test "$(cat physics.inl)" = mine

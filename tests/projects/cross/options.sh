# The options and kinds of AArch64. None of this needs its tools.
fails() { if "$@" 2>messages; then exit 1; fi; }
arm() { "$FC" --target=aarch64-linux-gnu "$@"; }
cat > axpy.f90 <<'END'
subroutine axpy(n, a, x, y)
  real(8) :: a, x(n), y(n)
  y = y + a * x
end subroutine
END

# Without a processor, there is NEON and no fusing, so results are those of x86-64.
arm -O2 -S axpy.f90
grep 'fmul.*\.2d' axpy.s
if grep 'fmla\|fmadd' axpy.s; then exit 1; fi
for option in -mcpu=neoverse-v1 -mcpu=a64fx -march=armv9-a -march=armv8.2-a+sve; do
    "$FC" $option -O2 -S axpy.f90 --target aarch64-unknown-linux-gnu 2>messages
    test ! -s messages
    grep 'fm[la][ad].*z[0-9]*\.d' axpy.s
done
for options in -mcpu=grace+nosve '-march=armv8-a -mcpu=a64fx' '-tp neoverse-n1'; do
    arm $options -O2 -S axpy.f90
    grep 'fmla.*v[0-9]*\.2d' axpy.s
done
arm -mtune=grace -mbranch-protection=standard -mabi=lp64 -msve-vector-bits=256 -c axpy.f90

fails arm -march=haswell -c axpy.f90
grep 'that is for x86_64, and the target is aarch64' messages
fails arm -mavx2 -c axpy.f90
grep 'unknown machine option for aarch64' messages
fails arm -mcpu=grace+nosimd -c axpy.f90
grep 'cannot be left out' messages
fails arm -mcpu=neoverse-v7 -c axpy.f90
grep 'did you mean' messages
fails arm -fdefault-real-10 -c axpy.f90
grep 'expected one of 8, 16' messages
fails arm -mcmodel=large -fPIC -c axpy.f90
grep 'need `-mcmodel=small`' messages
fails "$FC" --target=riscv64-linux-gnu -c axpy.f90
grep 'expected x86_64-linux-gnu or aarch64-linux-gnu' messages

# A module file serves the host that it was made for.
printf 'module kinds\nuse iso_c_binding\ninteger, parameter :: wide = c_long_double\nend module\n' > kinds.f90
printf 'use kinds\nreal(wide) :: x\nend\n' > user.f90
"$FC" --target=x86_64-linux-gnu -c kinds.f90
fails arm -c user.f90
grep 'kinds.mod was made for x86_64; compile its source for aarch64' messages
arm -c kinds.f90 user.f90

echo 'subroutine quad(x) bind(c); real(16), value :: x; end' > quad.f90
arm -fc-prototypes -fsyntax-only quad.f90 | grep 'quad *(long double x)'

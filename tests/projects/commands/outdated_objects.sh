# C stands in for the objects of an earlier version: one launches kernels, one carries routines.
cat >launches.c <<'END'
void ferrotran_launch(void);
void step_(void) { ferrotran_launch(); }
END
cat >carries.c <<'END'
__attribute__((section(".ferrotran.device")))
const char code[] = "; ferrotran 0.1.0 device code .0\n";
void step_(void) {}
END
echo 'void step_(void) {}' >plain.c
cc -fPIC -c launches.c carries.c plain.c
printf 'call step\nend\n' >main.f90
"$FC" -c main.f90

refused() {
  object=$1
  shift
  if "$FC" "$@" -o output 2>message; then exit 1; fi
  grep -F "$object\` has device code from another version of ferrotran; recompile it" message
  test ! -e output
}

for name in launches carries; do
  refused $name.o main.o $name.o
  refused $name.o -shared $name.o
  ar rc lib$name.a $name.o
  refused "lib$name.a($name.o)" main.o -L. -l$name
done

# A member that is not used does no harm.
"$FC" main.o plain.o liblaunches.a libcarries.a -o output
./output

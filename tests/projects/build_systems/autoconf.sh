# needs: autoconf
echo 'libraries="@FCLIBS@" flags="@OPENMP_FCFLAGS@ @FC_MODOUT@."' >settings.in
autoreconf --install
./configure
. ./settings
test "$flags" = '-fopenmp -J.'
"$FC" $flags -c shapes.F90
cc from_c.c shapes.o $libraries -o from_c
test "$(./from_c)" = 'perimeter 32'

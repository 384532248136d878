# needs: make
mkdir modules
make -j2
test "$(./main)" = 'perimeter 32'
make --question
grep '^from_c.o: from_c.c' from_c.d
echo '#define SIDES 3' >sides.h
make
test "$(./main)" = 'perimeter 18'

rule() { "$FC" -Imodules "$@" | tr -d '\n'; }
test "$(rule -M main.f90)" = 'main.o: main.f90 \ modules/shapes.mod'
test "$(rule -cpp -MM -MQ 'a $b' shapes.F90)" = 'shapes.mod a\ $$b: shapes.F90 \ sides.h'
if "$FC" -c -MD -MF old.f main.f90; then exit 1; fi
grep TWICE old.f

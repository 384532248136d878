# needs: gfortran
gfortran -c library.f90
for level in -O0 -O2; do
    "$FC" $level wrapper.f90 main.f90 library.o -lgfortran -o main
    ./main
done

refuses() {
    printf 'use wrapper\n%b\nend\n' "$1" >wrong.f90
    if "$FC" -c wrong.f90 2>errors; then exit 1; fi
    grep -F "$2" errors
}
refuses 'print *, table' '`table` was compiled by gfortran and cannot be used, as it is an allocatable or pointer array'
refuses 'type(owner) :: x' 'the component `values` of `owner`'
refuses 'print *, total(1, 2, 3)' 'is polymorphic'
refuses 'real, allocatable :: a(:)\ncall grow(a)' '`grow` was compiled by gfortran and cannot be called'
refuses 'call other(double)' "takes gfortran's descriptors"
refuses 'type(node) :: x\nx%secret = 1' 'is private'
refuses 'labelled = 1' 'PROTECTED'

head -c 300 library.mod >wrapper.mod
refuses '' 'incomplete or damaged'
echo "GFORTRAN module version '14' created from old.f90" | gzip >wrapper.mod
refuses '' 'format version 14'

export FERROTRAN_DEVICE=sim
fails() { if ./host_access "$1" > output 2> errors; then exit 1; fi; grep started output; }
for level in -O0 -O2; do
    "$FC" $level -g -fopenacc host_access.f90 -o host_access
    fails write
    grep "The host has followed a device address, at offset 16 of 'right', which has 400" errors
    grep "host_access.f90:25" errors
    fails print
    grep "device address, at offset 0 of 'left'" errors
    fails freed
    grep "device address, at offset 4 of 'right', which was freed" errors
done
"$FC" -fopenacc host_access.f90 -o host_access
fails null
grep SIGSEGV errors
if grep "device address" errors; then exit 1; fi

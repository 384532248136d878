# A driver that has no GPU to offer leaves the work to the CPU. One that is broken is an error.
$FC -fopenacc squares.f90 -o squares
grep -aoE 'cu(Ctx|Device|Driver|Event|Launch|Link|Mem|Module|Occupancy|Stream)[A-Za-z0-9_]+' squares |
    sed 's/cu[A-Z][a-z]/\n&/g' | grep . | sort -u | while read -r name; do
        grep -q "$name(" unusable.c || echo "NEVER_CALLED($name)"
    done >other_functions.h
mkdir lib
install_driver() { cc -shared -fPIC unusable.c -o lib/libcuda.so.1 "$@"; }
run() { LD_LIBRARY_PATH=$PWD/lib FERROTRAN_DEVICE=$1 ./squares >output 2>&1; }
refuses() { ! run "$1" && grep -q "$2" output || { cat output; exit 1; }; }
falls_back() { run auto && grep -qx '338350 T' output || { cat output; exit 1; }; }

install_driver -DSTATUS=34
falls_back
refuses cuda "the toolkit's stub"

install_driver -DSTATUS=100
falls_back
refuses cuda 'finds no GPU'

install_driver -DSTATUS=0
falls_back
refuses cuda 'the Old GPU has compute capability 6.1, and 7.0 is needed'

install_driver -DSTATUS=999
refuses auto 'out of order (CUDA error 999)'
run cpu

echo 'int helper;' >helper.c
cc -shared -fPIC helper.c -o libhelper.so
install_driver -DSTATUS=0 -Wl,--no-as-needed -L. -lhelper
rm libhelper.so
refuses auto 'libhelper.so: cannot open'

# With unified memory, only a GPU that reaches the host's memory counts.
cat > count.f90 <<'END'
use openacc
print '(i0,1x,l1)', acc_get_num_devices(acc_device_nvidia), acc_get_device_type() == acc_device_nvidia
end
END
$FC -fopenacc -gpu=unified count.f90 -o squares
install_driver -DSTATUS=0 -DSHARES=1
run cuda
test "$(cat output)" = '1 T'
install_driver -DSTATUS=0 -DSHARES=0
refuses cuda "cannot reach all of the host's memory"

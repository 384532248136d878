# Runs a fault, which must end with this status and message.
fails() {
    status=0
    ./faults "$1" 2>errors || status=$?
    test $status = "$2"
    grep -F "$3" errors
}
line() { grep -n "$1" faults.f90 | cut -d: -f1; }
# Other processors need not be able to trap.
can_trap() { test "$(uname -m)" = x86_64; }
ulimit -c 0
ulimit -s 4096

for level in -O0 -O2; do
    "$FC" $level -g -fcheck=all -ffpe-trap=invalid,zero,overflow faults.f90 -o faults
    ./faults none
    while read -r fault status message; do
        test "$status" != 136 || can_trap || continue
        fails "$fault" "$status" "$message"
    done <expected
    grep "in descend at .*faults.f90:$(line 'depth = descend'), repeatedly" errors

    fails open 2 "At line $(line 'a(1, n)') of file faults.f90"
    grep "in open_ended at .*faults.f90:$(line 'a(1, n)')" errors
    grep "in main at .*faults.f90:$(line "'open'")" errors
    can_trap || continue
    fails divide 136 "faults.f90:$(line "'divide'")"
done

"$FC" -fopenmp faults.f90 -o faults
fails thread 139 'stack overflow in a thread'
fails pointer 139 'invalid memory reference'
grep 'in the main program' errors

"$FC" -g -fno-backtrace faults.f90 -o faults
fails pointer 139 'invalid memory reference'
if grep Backtrace errors; then exit 1; fi

# hosts: x86_64
# needs: emulator
# What depends on the processor, in programs for AArch64.
arm() { "$FC" --target=aarch64-linux-gnu "$@"; }
emulate() { qemu-aarch64 -L /usr/aarch64-linux-gnu "$@"; }
fails() { if "$@" >output 2>errors; then exit 1; fi; }
ulimit -c 0

"$FC" doctor --target=aarch64-linux-gnu | grep '^ok  *device sim'
printf 'character(9) word\ncall getarg(1, word)\nprint *, word\nstop 3\nend\n' > echo.f90
status=0
"$FC" run --target=aarch64-linux-gnu echo.f90 -- hello >output || status=$?
test $status = 3
grep hello output

# Grace Hopper's systems have pages of 64 KB. QEMU does not round the end of the data up to one.
printf '.section .padding, "aw", %%nobits\n.zero 65536\n' > padding.s
# It also lacks the call that allocatable components need.
for program in transfers teams; do
    arm -fcoarray=lib -O2 $program.f90 padding.s -z noexecstack -o $program
    FERROTRAN_IMAGES=3 emulate ./$program
    FERROTRAN_IMAGES=2 emulate -p 65536 ./$program
done

arm -g -fopenacc host_access.f90 -o host_access
export FERROTRAN_DEVICE=sim
fails emulate ./host_access write
grep "The host has followed a device address, at offset 16 of 'right'" errors
grep "host_access.f90:25" errors

cat > endless.f90 <<'END'
call descend(1.0)
contains
  recursive subroutine descend(depth)
    call descend(depth + 1)
    print *, depth
  end subroutine
end
END
arm endless.f90 -o endless
fails emulate ./endless
grep 'SIGSEGV: stack overflow' errors

# QEMU's processors, like most real ones, cannot trap.
echo end > quiet.f90
arm -ffpe-trap=zero -static quiet.f90 -o quiet
emulate ./quiet 2>errors
grep 'ffpe-trap has no effect' errors

printf 'module own\ninteger :: step = 1\n!$omp threadprivate(step)\nend module\n' > own.f90
cat > far.f90 <<'END'
use own
real(8), save :: first(400000000), second(400000000), third(400000000)
!$acc parallel
!$acc end parallel
first(size(first)) = step
second(size(second)) = 2
third(size(third)) = 3
print '(3f3.0)', first(size(first)), second(size(second)), third(size(third))
end
END
arm -mcmodel=large -fopenacc -fopenmp own.f90 far.f90 -o far
test "$(emulate ./far)" = ' 1. 2. 3.'

# SVE's code serves every length of vector.
cat > waves.f90 <<'END'
real(8) :: x(1001), y(1001)
x = [(i * 0.01_8, i = 1, size(x))] + command_argument_count()
y = merge(exp(-x) * sin(x), x, x < 9)
print '(f0.9)', sum(y)
end
END
arm waves.f90 -o plain
arm -O3 -mcpu=neoverse-v1 waves.f90 -o waves
for bits in 128 512; do
    test "$(emulate -cpu max,sve-default-vector-length=$((bits / 8)) ./waves)" = "$(emulate ./plain)"
done

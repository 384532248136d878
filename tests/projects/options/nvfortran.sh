# NVIDIA's options mean what they mean there.
cat >where.F90 <<'END'
use omp_lib
use openacc
logical :: on_host(3) = .true.
!$acc serial copy(on_host)
on_host(1) = acc_on_device(acc_device_host)
!$acc end serial
!$omp target map(on_host)
on_host(2) = omp_is_initial_device()
!$omp end target
do concurrent (i = 3:3)
  on_host(i) = acc_on_device(acc_device_host)
end do
print '(3l1)', on_host
end
END
runs_on_host() {
    expected=$1
    shift
    test "$(FERROTRAN_DEVICE=sim "$FC" run "$@" where.F90)" = "$expected"
}
runs_on_host FTT -acc
runs_on_host FTT -acc=gpu,multicore -gpu=ccall,cuda12.6,fastmath
runs_on_host FTT -ta=tesla:ccnative,fastmath
runs_on_host TTT -acc=multicore
runs_on_host TTT -acc -target=multicore
runs_on_host TTT -acc -noacc
runs_on_host TTT -mp
runs_on_host TFT -mp=gpu
runs_on_host TFT -mp -target=gpu
runs_on_host FFT -mp -acc
runs_on_host FTF -stdpar
runs_on_host TTT -stdpar=multicore

# With managed memory, a missing `update` does not show.
cat >memory.f90 <<'END'
integer, allocatable :: a(:)
allocate (a(4), source=0)
!$acc enter data copyin(a)
do concurrent (i = 1:4)
  a(i) = i
end do
print '(i0)', sum(a)
end
END
test "$(FERROTRAN_DEVICE=sim "$FC" run -stdpar=gpu memory.f90)" = 10
test "$(FERROTRAN_DEVICE=sim "$FC" run -stdpar=gpu -gpu=mem:separate memory.f90)" = 0

# Habits of code that is written for it: streams in OpenACC's kind, both models on one loop, and a
# last line of a directive that is left empty for the preprocessor's sake.
cat >habits.f90 <<'END'
use openacc
integer(acc_handle_kind) :: queue = 2
integer :: total = 0
!$acc data copy(total) &
!$acc&
!$omp target teams distribute parallel do reduction(+: total)
!$acc parallel loop reduction(+: total) async(queue)
do i = 1, 4
  total = total + i
end do
call acc_wait(queue)
!$omp end target teams distribute parallel do
!$acc end data
call acc_wait(2)
print '(i0, 1x, i0)', total, kind(queue)
end
END
test "$(FERROTRAN_DEVICE=sim "$FC" run -mp -acc habits.f90 2>messages)" = '10 8'
grep -q 'is ignored' messages
test "$(FERROTRAN_DEVICE=sim "$FC" run -fopenacc habits.f90)" = '10 4'

cat >kinds.f <<'END'
#define WORD 'a\tb'
print '(4(i0, :, 1x))', kind(1), kind(1.0), kind(1d0), len(WORD)
end
END
test "$("$FC" run -Mfree -Mpreprocess -r8 -i8 kinds.f)" = '8 8 8 4'
test "$("$FC" run -Mfree -Mpreprocess -r8 -r4 -Mnobackslash kinds.f)" = '4 4 8 3'

echo 'real :: a(2) = 0; i = command_argument_count() + 3; a(i - 2) = 1 / a(1); a(1) = a(i); end' >bad.f90
if "$FC" run -Mbounds bad.f90 2>errors; then exit 1; fi
grep -q 'bound' errors
if "$FC" run -Ktrap=fp bad.f90 2>errors; then
    grep -q 'this processor cannot trap' errors
else
    grep -qi 'floating' errors
fi

: >empty.F90
"$FC" -E -dM -fast empty.F90 | grep -q __OPTIMIZE__
"$FC" -E -dM -Ofast empty.F90 | grep -q __FAST_MATH__
test "$("$FC" -E -dM -Kieee -Ofast empty.F90 | grep -c __FAST_MATH__)" = 0

"$FC" -c -acc -gpu=keep -Minfo=accel,inline where.F90 2>messages
grep -q '\.entry' where.ptx
grep -q kernel messages

"$FC" -c -O3 -fast -gopt -traceback -Mrecursive -Mstack_arrays -Mlarge_arrays -Mcray=pointer \
    -Mallocatable=03 -Minform=inform -Mnouniform -Mfprelaxed -Minline=reshape -tp=px -tp zen3 \
    --target=x86_64-linux-gnu -cudalib=cufft,nvtx where.F90 2>messages
test ! -s messages
"$FC" -c -Mdaz -gpu=autocompare -Minstrument -cudalib=nvtx where.F90 2>messages
test "$(grep -c 'has no effect' messages)" = 3
for option in -acc=fpga -cudalib=cusparse -gpu=zeroinit -Mupcase -Mr8intrinsics -Mnothing -Ktrap=all -tp=z80; do
    if "$FC" "$option" -c where.F90; then exit 1; fi
done

# -fopenacc-dim= sizes the launches that ask for nothing, and -foffload=disable keeps to the host.
cat >loops.f90 <<'END'
use openacc
real :: a(5000)
a = 0
!$acc data copy(a)
!$acc parallel loop gang vector
do i = 1, 5000
  a(i) = a(i) + 1
end do
!$acc parallel loop gang vector num_gangs(3) vector_length(96)
do i = 1, 5000
  a(i) = a(i) + 1
end do
!$acc parallel
a(1) = a(1) + 1
!$acc end parallel
!$acc end data
print '(i0, l2)', nint(sum(a)), acc_get_device_type() == acc_device_host
end
END
export FERROTRAN_DEVICE=sim
"$FC" -Werror -fopenacc -fopenacc-dim=7::64 loops.f90
test "$(FERROTRAN_SIM_TRACE=1 ./a.out 2>trace)" = '10001 F'
grep -F 'line5_0: [7, 1, 1] blocks of [64, 1, 1]' trace
grep -F 'line9_1: [3, 1, 1] blocks of [96, 1, 1]' trace
if "$FC" -fopenacc -fopenacc-dim=0 loops.f90; then exit 1; fi
if "$FC" -fopenacc -fopenacc-dim=1:2:3:4 loops.f90; then exit 1; fi

"$FC" -Werror -fopenacc -foffload=disable -c loops.f90 -o without.o
if grep -q '[.]entry' without.o; then exit 1; fi
"$FC" without.o
test "$(./a.out)" = '10001 T'
"$FC" -fopenacc -c loops.f90
grep -q '[.]entry' loops.o
"$FC" -foffload=disable loops.o
test "$(./a.out)" = '10001 T'

cat >devices.f90 <<'END'
use omp_lib
!$omp parallel num_threads(2)
!$omp masked
print '(i0, 1x, l1)', omp_get_num_threads(), omp_get_num_devices() >= 0
!$omp end masked
!$omp end parallel
end
END
"$FC" -fopenmp -static devices.f90 -o static
test "$(FERROTRAN_DEVICE=host ./static)" = '2 T'

"$FC" -fopenmp -c devices.f90
cc devices.o "$("$FC" -print-file-name=libferrotran.a)" -lgomp -lm -o by_cc
test "$(FERROTRAN_DEVICE=host ./by_cc)" = '2 T'

echo '#define F(x) x + 1' | "$FC" -E -dM -Wp,-DA=2,-U__LP64__ - >macros
grep -Fx '#define F(x) x + 1' macros
grep -Fx '#define A 2' macros
if grep __LP64__ macros; then exit 1; fi

: >empty.f90
if "$FC" empty.f90 2>message; then exit 1; fi
grep 'no main program' message

# A static program has our device routines, although libgomp's come into the link too.
cat >offloaded.f90 <<'END'
use openacc
use omp_lib
integer :: a(100), team(4)
call acc_create(a)
!$acc parallel loop present(a)
do i = 1, 100
  a(i) = i
end do
call acc_copyout(a)
!$omp target teams num_teams(4) map(from: team)
team(omp_get_team_num() + 1) = omp_get_num_teams()
!$omp end target teams
!$omp task
print '(3(i0, 1x))', sum(a), sum(team), omp_get_num_devices()
!$omp end task
end
END
for kind in -static -static-pie; do
    "$FC" -O2 -fopenacc -fopenmp $kind offloaded.f90 -o static 2>message
    grep 'cannot use a GPU' message
    for device in sim cuda; do
        if FERROTRAN_DEVICE=$device ./static 2>message; then exit 1; fi
        grep 'linked with -static' message
    done
    test "$(FERROTRAN_DEVICE=host OMP_NUM_THREADS=2 ./static | xargs)" = '5050 16 1'
done

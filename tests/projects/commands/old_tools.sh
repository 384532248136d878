# needs: oldest-cc
# Programs link and run with the oldest binutils, glibc and libgomp that the manual promises.
export FERROTRAN_CC=oldest-cc
oldest-cc -Wl,--version 2>&1 | grep 'GNU ld .* 2[.]34$'
cat >library.f90 <<'END'
subroutine report(total)
  integer :: total
  write (10, '(i0)') total
end
END
cat >main.f90 <<'END'
use omp_lib
integer :: team(4), total
real(16) :: wide = 2
total = 0
!$omp parallel do schedule(runtime) reduction(+: total)
do i = 1, 100
  total = total + i
end do
!$omp target teams num_teams(4) map(from: team)
team(omp_get_team_num() + 1) = omp_get_team_num()
!$omp end target teams
!$acc parallel loop reduction(+: total)
do i = 1, 100
  total = total + 1
end do
open (10, file='report')
call report(total + sum(team) + int(exp(wide)))
end
END
"$FC" -fPIC -shared -Wl,--gc-sections library.f90 -o libreport.so
"$FC" -g -O2 -fopenmp -fopenacc main.f90 -L. -lreport -Wl,-rpath,"$PWD" -o main
objdump -p main >needs
if grep -E 'GLIBC_2[.](29|3[0-9])|GOMP_5[.](0[.]1|1)' needs; then exit 1; fi
nm -D main | grep ' T ferrotran_io_begin'
for device in host sim; do
    rm -f report
    FERROTRAN_DEVICE=$device OMP_NUM_THREADS=2 ./main
    test "$(cat report)" = 5163
done

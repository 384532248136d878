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

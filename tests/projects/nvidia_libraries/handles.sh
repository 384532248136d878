# needs: gfortran
# That package brings BLAS and LAPACK, which the program loads when it needs them.
"$FC" -cudalib=cublas handles.cuf -o handles
for device in host cpu sim; do FERROTRAN_DEVICE=$device ./handles; done
FERROTRAN_DEVICE=sim FERROTRAN_SIM_SEED=3 FERROTRAN_CHECK=1 ./handles
if [ -e /dev/nvidiactl ]; then FERROTRAN_DEVICE=cuda ./handles; fi

# A routine without a status says what is wrong, and the simulator finds an array that is too short.
cat >misuse.f90 <<'END'
use cublas
real :: a(4, 4) = 1
!$acc data copy(a)
!$acc host_data use_device(a)
call cublasSgemm('n', 'x', 2, 2, 2, 1.0, a, 4, a, 4, 0.0, a(1, 3), 4)
if (cublasGetError() /= CUBLAS_STATUS_INVALID_VALUE) error stop
call sscal(17, 2.0, a, 1)
!$acc end host_data
!$acc end data
end
END
"$FC" -acc -std=f2018 misuse.f90 -o misuse
if FERROTRAN_DEVICE=sim ./misuse 2>errors; then exit 1; fi
grep -q "cublasSgemm: the argument 'transb' has an invalid value" errors
grep -q "cublasSscal: .*'a', which has 64 bytes" errors

# On a GPU the routines go to NVIDIA's libraries. Here the driver and the libraries are stand-ins.
cat >calls.cuf <<'END'
use cufft
use cublas
use curand
real, device, allocatable :: a(:)
integer :: plan, mode
allocate (a(100))
if (cufftPlan2d(plan, 3, 4, CUFFT_R2C) /= CUFFT_INVALID_SIZE .or. plan /= 5) error stop 1
if (curandGenerate(curandGenerator(6), a, 10, 1.5, 2.5) /= 0) error stop 2
call sgemm('t', 'N', 2, 3, 4, 0.5, a, 5, a(31), 6, 8.0, a(61), 7)
if (cublasSgemm_v2(cublasHandle(9), 0, 2, 1, 1, 1, a(1), a, 1, a, 1, a(2), a(3), 1) /= 0) error stop 3
if (cublasGetPointerMode(cublasHandle(9), mode) /= 0 .or. mode /= 0) error stop 4
end
END
"$FC" calls.cuf -o calls
grep -aoE 'cu[A-Z][A-Za-z0-9_]+' calls | sed 's/cu[A-Z][a-z]/\n&/g' | grep . | sort -u |
    while read -r name; do
        grep -q "$name(" driver.c || echo "SUCCEEDS($name)"
    done >other_functions.h
mkdir lib
cc -shared -fPIC driver.c -o lib/libcuda.so.1
export FERROTRAN_DEVICE=cuda LD_LIBRARY_PATH="$PWD/lib"

if ! /sbin/ldconfig -p | grep -q libcufft; then
    if ./calls 2>errors; then exit 1; fi
    grep -q "cufftPlan2d: Cannot load NVIDIA's cuFFT.*libcufft.so.12" errors
fi

for name in cufft.so.12 cublas.so.13 curand.so.10; do cc -shared -fPIC library.c -o lib/lib$name; done
./calls >output
diff - output <<'END'
plan 3 4 0x2a
normal 6 10 1.5 2.5
gemm 77 1 0, 2 3 4, 5 6 7, 30 60, 0.5 8
gemm 9 0 2, 1 1 1, 1 1 1, 0 2, on the device
END

# A crash inside LLVM is an internal error. The library here is LLVM, but for one function.
echo end > empty.f90
real=$("$FC" -v -c empty.f90 2>&1 | sed -n 's/^using LLVM .* from //p')
echo 'void LLVMRunPasses(void) { *(volatile int *)0 = 0; }' > faulty.c
cc -shared -fPIC faulty.c -Wl,--no-as-needed "$real" -Wl,-rpath,"$(dirname "$real")" -o faulty.so
status=0
FERROTRAN_LLVM=./faulty.so TMPDIR=. "$FC" -c empty.f90 2> errors || status=$?
test $status = 4
grep -q 'internal error: LLVM crashed while compiling empty.f90' errors

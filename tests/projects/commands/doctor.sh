"$FC" doctor >report
grep '^ok  *device sim  *1 found' report
if FERROTRAN_CC=./no-such-cc "$FC" doctor >report; then exit 1; fi
grep 'set FERROTRAN_CC' report
if FERROTRAN_LLVM=./no-such-llvm "$FC" doctor >report; then exit 1; fi
grep '^missing  *LLVM' report

# However two parts of a program are loaded, they have one table of units and one of device data.
"$FC" -fopenacc -shared first.f90 -o libfirst.so
"$FC" -fopenacc -shared second.f90 -o libsecond.so
cc host.c opens.c -ldl -o host
"$FC" linked.f90 -L. -lfirst -lsecond -Wl,-rpath,. -o linked
"$FC" -fopenacc plugin.f90 first.f90 opens.c -o plugin
for program in host linked plugin; do
    test "$(FERROTRAN_DEVICE=sim ./$program)" = ' 1 2 3 4'
done

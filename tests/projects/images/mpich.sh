# needs: mpif90.mpich mpicc.mpich mpiexec.mpich
export MPICH_FC="$FC" UCX_TLS=self,sm
run='mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo'
for program in $(cat programs) with_mpi; do
    mpif90.mpich -fcoarray=lib $program.f90 -o $program
    $run -n 3 ./$program
done
# As between machines.
for program in transfers components with_mpi; do
    MPIR_CVAR_NOLOCAL=1 UCX_TLS=self,tcp UCX_NET_DEVICES=lo $run -n 2 ./$program
done
mpif90.mpich -fcoarray=lib endings.f90 -o endings
$run -n 3 ./endings error 2>message && exit 1
grep 'ERROR STOP 7' message

# A main program in C starts and ends MPI itself.
"$FC" -fcoarray=lib -shared -fPIC library.f90 -o libcoarrays.so
mpicc.mpich main.c -L. -lcoarrays -Wl,-rpath,. -o from_c
$run -n 2 ./from_c

# needs: mpif90.mpich mpiexec.mpich
export MPICH_FC="$FC" UCX_TLS=self,sm
mpif90.mpich -O2 -DHEADER classic.F90 -o header
mpif90.mpich -O2 classic.F90 -o module
mpif90.mpich -O2 modern.f90 -o modern
for program in header module modern; do
    mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo -n 2 ./$program
done

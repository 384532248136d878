# needs: mpif90 mpirun
export OMPI_FC="$FC" OMPI_MCA_btl_tcp_if_include=lo
for program in $(cat programs) with_mpi; do
    mpif90 -fcoarray=lib -O2 $program.f90 -o $program
    mpirun -n 3 ./$program
    # As between machines: TCP alone, and no window in shared memory.
    mpirun -n 2 --mca btl self,tcp --mca osc pt2pt ./$program
done
# Here MPI can make no window over memory that exists already, so the images serve each other.
for program in transfers components ordering; do
    mpirun -n 3 --mca osc sm ./$program
done
# As in a container, where no process may read another's memory.
mpirun -n 3 --mca btl_vader_single_copy_mechanism none ./with_mpi
mpirun -n 1 ./with_mpi
# The same executable runs without MPI too.
FERROTRAN_IMAGES=2 ./transfers

mpif90 -fcoarray=lib endings.f90 -o endings
mpirun -n 3 ./endings error 2>message && exit 1 || test $? = 7
grep 'ERROR STOP 7' message
mpirun -n 3 ./endings crash 2>message && exit 1
grep 'on image 2 received signal SIGSEGV' message

"$FC" -fcoarray=lib teams.f90 -o without_mpi
mpirun -n 2 ./without_mpi 2>message && exit 1
grep 'is not linked with MPI' message

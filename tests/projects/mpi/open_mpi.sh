# needs: mpif90 mpirun
export OMPI_FC="$FC"
mpif90 -O2 -DHEADER -fallow-argument-mismatch classic.F90 -o header
mpif90 -O2 classic.F90 -o module
mpif90 -O2 modern.f90 -o modern
for program in header module modern; do
    mpirun -n 2 ./$program
done
mpif90 -O2 -fopenacc devices.f90 -o devices
FERROTRAN_DEVICE=sim FERROTRAN_SIM_DEVICES=2 mpirun -n 2 ./devices

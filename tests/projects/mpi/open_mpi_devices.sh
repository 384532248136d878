# needs: mpif90 mpirun
export OMPI_FC="$FC"
export FERROTRAN_DEVICE=sim
for interface in HEADER MODULE MODERN; do
    mpif90 -O2 -fopenacc -fcheck=offload -fallow-argument-mismatch -D$interface device_buffers.F90 -o buffers
    mpirun -n 2 ./buffers
    FERROTRAN_CHECK=1 mpirun -n 2 ./buffers
done
if mpirun -n 2 ./buffers read 2> errors; then exit 1; fi
grep "The host has followed a device address, at offset 160016 of 'u'" errors

mpif90 -fopenacc -fcheck=offload device_mistakes.f90 -o mistakes
if FERROTRAN_CHECK=1 mpirun -n 2 ./mistakes 2> errors; then exit 1; fi
grep ":16: check: 'sent(1)' is used here while work on another queue may still be using it" errors
grep ":20: check: 'received(1)' is read by the host, but the device's copy is newer" errors
grep ":21: check: 'received(8)' is read by a kernel, but holds a value from device memory that nothing" errors

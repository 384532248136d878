# needs: mpif90.mpich mpiexec.mpich
export MPICH_FC="$FC" UCX_TLS=self,sm
launch="mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo"
export FERROTRAN_DEVICE=sim
for interface in HEADER MODULE MODERN; do
    mpif90.mpich -O2 -fopenacc -fcheck=offload -D$interface device_buffers.F90 -o buffers
    $launch -n 2 ./buffers
    FERROTRAN_CHECK=1 $launch -n 2 ./buffers
done
if $launch -n 2 ./buffers read 2> errors; then exit 1; fi
grep "The host has followed a device address, at offset 160016 of 'u'" errors

! flags: -fdo-concurrent=host
! env: OMP_NUM_THREADS=3
include '../../offload/concurrent_locality.f90'

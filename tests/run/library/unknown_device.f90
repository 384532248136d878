! flags: -fopenacc
! env: FERROTRAN_DEVICE=gpu
! status: 2
! stderr: FERROTRAN_DEVICE is 'gpu', but must be auto, cuda, cpu, host or sim
use openacc
call acc_init(acc_device_default)
end

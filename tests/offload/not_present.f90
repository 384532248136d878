! flags: -fopenacc
! devices: cpu sim cuda
! status: 2
! stderr: 'density' is not present
! stderr: line 9 of file tests/offload/not_present.f90
program not_present
  implicit none
  real :: density(10)
  !$acc kernels default(present)
  density = 1
  !$acc end kernels
end program

! flags: -fopenacc
! devices: sim
! env: FERROTRAN_CHECK=1
! status: 3
! stderr: result.f90:16: check: 'factor(1)' is read by a kernel, but nothing has written it on the device; a result of it reaches the host
! stderr: check: 1 finding
! The host's reads are not seen here, so a computed value that it gets counts, and a copied one not.
program check_unwritten_result
  implicit none
  real :: factor(10), padding(10), copied(10), product(10)
  integer :: i
  !$acc data create(factor, padding) copyout(copied, product)
  !$acc kernels
  copied = padding
  !$acc end kernels
  !$acc parallel loop
  do i = 1, 10
    product(i) = i * factor(i)
  end do
  !$acc end data
end program

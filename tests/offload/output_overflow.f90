! flags: -fopenacc
! devices: sim cuda
! env: FERROTRAN_OUTPUT_MB=1
! status: 2
! stderr: was cut off at 1 MB. Set FERROTRAN_OUTPUT_MB to raise that limit
program output_overflow
  implicit none
  integer :: i
  !$acc parallel loop
  do i = 1, 20000
    print *, i
  end do
end program

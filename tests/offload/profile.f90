! flags: -fopenacc
! devices: sim cuda
! env: FERROTRAN_PROFILE=1
! stderr: launches   kernel ms  to device    to host    copy ms  place
! stderr: 32.0 kB    16.0 kB
! stderr: 4 blocks of 256
! stderr: profile.f90:14: 'b' went to the device unchanged 3 times, 12.0 kB in all
program profile
  real :: a(1000), b(1000)
  integer :: step, i
  a = 0
  b = 1
  do step = 1, 4
    !$acc parallel loop
    do i = 1, 1000
      a(i) = a(i) + b(i)
    end do
  end do
  if (any(a /= 4)) error stop
end program

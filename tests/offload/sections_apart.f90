! flags: -fopenacc
! devices: cpu sim cuda
! status: 2
! stderr: The sections of 'a' lie apart on the device
program sections_apart
  implicit none
  integer :: a(20)
  a = 0
  !$acc enter data copyin(a(1:5))
  !$acc serial present(a(1:5)) copyout(a(16:20))
  a(16:20) = a(1:5)
  !$acc end serial
end program

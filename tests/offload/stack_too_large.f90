! flags: -fopenacc
! devices: sim
! recursive: triangle
! env: FERROTRAN_STACK_KB=400
! status: 2
! stderr: Cannot give each of the device's 270336 threads a stack of 409600 bytes (FERROTRAN_STACK_KB)
program stack_too_large
  implicit none
  integer :: n(1)
  n = 3
  !$acc serial
  n(1) = triangle(n(1))
  !$acc end serial
contains
  recursive integer function triangle(n) result(total)
    !$acc routine seq
    integer, intent(in) :: n
    total = n
    if (n > 1) total = total + triangle(n - 1)
  end function
end program

! flags: -fopenacc
! devices: sim cuda
! recursive: depth
! env: FERROTRAN_STACK_KB=2
! status: 2
! stderr: FERROTRAN_STACK_KB raises that
program stack_exhausted
  implicit none
  integer :: n(1)
  n = 2000
  !$acc serial
  n(1) = depth(n(1))
  !$acc end serial
contains
  recursive integer function depth(n) result(levels)
    !$acc routine seq
    integer, intent(in) :: n
    integer :: kept(8)
    kept = n - 1
    levels = 0
    if (n > 0) levels = depth(kept(mod(n, 8) + 1)) + 1
  end function
end program

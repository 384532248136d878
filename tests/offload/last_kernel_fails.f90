! flags: -fopenacc
! A queued kernel's fault counts although nothing waits for it, and is reported at its own line.
! devices: sim
! status: 2
! stderr: At line 11 of file
! stderr: write of 4 bytes at offset 16 of 'a'
program last_kernel_fails
  implicit none
  integer :: a(4), i, last
  last = 5 + command_argument_count()
  !$acc parallel loop create(a) async(1)
  do i = 1, last
    a(i) = i
  end do
  !$acc parallel loop create(a) async(1)
  do i = 1, 4
    a(i) = i
  end do
end program

! flags: -fopenacc
! devices: sim cuda
! env: FERROTRAN_SCRATCH_MB=1
! status: 2
! stderr: FERROTRAN_SCRATCH_MB raises the limit
program scratch_exhausted
  implicit none
  integer :: sizes(32), i
  sizes = 100000
  !$acc parallel loop
  do i = 1, 32
    call shrink(sizes(i))
  end do
contains
  subroutine shrink(n)
    !$acc routine seq
    integer :: n, work(n)
    work = 1
    n = sum(work(::2))
  end subroutine
end program

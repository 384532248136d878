! flags: -fopenacc
! devices: sim
! status: 2
! stderr: FERROTRAN_SCRATCH_MB raises the limit
! An H100 shares the scratch memory among a hundred thousand threads, so none has a megabyte.
program scratch_of_all_blocks
  implicit none
  integer :: sizes(100000), i
  sizes = 1
  sizes(7) = 250000
  !$acc parallel loop
  do i = 1, size(sizes)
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

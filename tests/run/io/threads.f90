! flags: -fopenmp
! env: OMP_NUM_THREADS=4
! Statements on one unit do not mix, and NEWUNIT gives each thread a unit of its own.
program threads
  implicit none
  integer, parameter :: n = 400
  integer :: i, own, row(3), seen(n)
  character(8) :: text
  open(10, status='scratch')
  !$omp parallel do private(own, row, text)
  do i = 1, n
    write(text, '(i8)') i
    open(newunit=own, status='scratch')
    write(own, *) text, text, text
    rewind own
    read(own, *) row
    close(own)
    write(10, *) row
  end do
  rewind 10
  seen = 0
  do i = 1, n
    read(10, *) row
    if (any(row /= row(1))) stop 1
    seen(row(1)) = seen(row(1)) + 1
  end do
  if (any(seen /= 1)) stop 2
end program

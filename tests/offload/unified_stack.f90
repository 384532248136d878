! flags: -fopenacc -gpu=unified
! With -gpu=unified, queued work does not outlive a procedure's variables.
program unified_stack
  implicit none
  integer :: i
  integer, save :: a(64)

  call queue_filling(5)
  call overwrite_stack()
  !$acc wait
  if (any(a /= [(5 * i, i = 1, 64)])) error stop
contains
  recursive subroutine queue_filling(factor)
    integer :: factor, table(64), j
    table = [(factor * j, j = 1, 64)]
    !$acc parallel loop async copyin(table)
    do j = 1, 64
      a(j) = table(j)
    end do
  end subroutine

  recursive subroutine overwrite_stack()
    integer, volatile :: filler(2000)
    filler = -1
  end subroutine
end program

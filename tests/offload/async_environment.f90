! flags: -fopenacc
! Kernels that read module variables and may stop cost nothing more than their launches, on any
! queue. Each queue's wait reads the head of the log.
! totals: 200 launches, 5 waits, 7 copies
module limits
  implicit none
  integer :: ceiling_value = 1000
  !$acc declare copyin(ceiling_value)
contains
  subroutine raise(x)
    !$acc routine seq
    integer, intent(inout) :: x
    x = x + 1
    if (x > ceiling_value) error stop 'too large'
  end subroutine
end module

program async_environment
  use limits
  implicit none
  integer :: a(40, 2), step, queue, i
  a = 0
  !$acc data copy(a)
  do step = 1, 100
    do queue = 1, 2
      !$acc parallel loop async(queue)
      do i = 1, 40
        call raise(a(i, queue))
      end do
    end do
  end do
  !$acc wait
  !$acc end data
  if (any(a /= 100)) error stop 1
end program

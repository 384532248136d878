! flags: -fopenacc
! Each construct attaches the component and detaches it again, on its own queue. Neither may undo
! that for the other's kernel.
program attach_on_queues
  implicit none
  type :: mesh
    integer, allocatable :: weights(:)
  end type
  type(mesh) :: grid
  integer :: sums(50, 3), step, queue, i

  allocate (grid%weights(50), source=2)
  sums = 0
  !$acc enter data copyin(grid%weights)
  !$acc enter data copyin(grid, sums)
  do step = 1, 20
    do queue = 1, 3
      !$acc parallel loop present(grid, grid%weights, sums) async(queue)
      do i = 1, 50
        sums(i, queue) = sums(i, queue) + grid%weights(i)
      end do
    end do
  end do
  !$acc wait
  !$acc exit data copyout(sums)
  if (any(sums /= 40)) error stop
end program

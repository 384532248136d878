! flags: -fopenacc
! with: shapes.f90
! The first kernel that needs the records of types is not the first to run.
program types_on_queues
  use shapes
  implicit none
  class(shape), allocatable :: item
  integer :: areas(8, 2), queue, i
  call make_square(item, 3)
  !$acc data copyin(item) create(areas)
  do queue = 1, 2
    !$acc parallel loop async(queue)
    do i = 1, 8
      areas(i, queue) = i * item%copies
      select type (item)
      type is (square)
        areas(i, queue) = i * item%side
      end select
    end do
  end do
  do queue = 2, 1, -1
    !$acc update self(areas(:, queue)) async(queue)
    !$acc wait(queue)
  end do
  !$acc end data
  if (any(areas /= spread([(3 * i, i = 1, 8)], 2, 2))) error stop 1
end program

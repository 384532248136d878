! flags: -fopenacc -fopenmp
! A queued copy from the device arrives at any wait that covers it.
program async_order
  implicit none
  integer :: a(8), b(8), i, queue

  ! Through a chain of waits among queues.
  !$acc parallel loop copyout(a) async(1)
  do i = 1, 8
    a(i) = i
  end do
  do queue = 2, 3000
    !$acc wait(queue - 1) async(queue)
  end do
  !$acc wait(3000)
  if (sum(a) /= 36) error stop 1

  ! Before another queue, or a part of it, goes back to the device.
  !$acc parallel loop copy(a) async(1)
  do i = 1, 8
    a(i) = 2 * a(i)
  end do
  !$acc parallel loop copyin(a(3:8)) copyout(b) wait(1) async(2)
  do i = 1, 8
    b(i) = a(max(i, 3))
  end do
  !$acc wait(2)
  if (sum(b) /= 78) error stop 2

  ! A copy that no clause asks for is over before its variable is.
  call use_work_array
  call check_stack

  !$omp target teams distribute parallel do map(from: a) nowait
  do i = 1, 8
    a(i) = 3
  end do
  !$omp target teams distribute parallel do map(tofrom: a) nowait
  do i = 1, 8
    a(i) = a(i) + 1
  end do
  !$omp taskwait
  if (any(a /= 4)) error stop 3
contains
  recursive subroutine use_work_array
    integer :: work(500), k
    !$acc parallel loop async(1)
    do k = 1, 500
      work(k) = -1
    end do
  end subroutine

  recursive subroutine check_stack
    integer, volatile :: own(1000)
    own = 7
    !$acc wait
    if (any(own /= 7)) error stop 4
  end subroutine
end program

! flags: -fopenacc
! Queued constructs that copy and create data make no wait, and reuse their queue's memory. A copy
! to the device takes what an earlier one of its queue is bringing back.
! The allocations are one of pinned memory, and three arrays for each queue.
! totals: 100 launches, 2 waits, 300 copies, 7 allocations
program async_copies
  implicit none
  integer :: total(100, 2), last(200, 2), work(400, 2), step, queue, i
  total = 0
  do step = 1, 50
    do queue = 1, 2
      !$acc parallel loop copy(total(:, queue)) copyout(last(:, queue)) create(work(:, queue)) async(queue)
      do i = 1, 100
        work(i, queue) = step * queue
        total(i, queue) = total(i, queue) + work(i, queue)
        last(i, queue) = step
        last(i + 100, queue) = queue
      end do
    end do
  end do
  !$acc wait
  if (any(total(:, 1) /= 1275) .or. any(total(:, 2) /= 2550)) error stop 1
  if (any(last(:100, :) /= 50) .or. any(last(101:, 2) /= 2)) error stop 2
end program

! flags: -fopenacc
! Each step's work array takes the memory of the step before, though nothing has waited for that.
! totals: 50 launches, 3 allocations
program scratch_on_queue
  implicit none
  integer :: work(100000), total(8), step, i
  total = 0
  !$acc data copy(total)
  do step = 1, 50
    !$acc parallel loop create(work) async(1)
    do i = 1, 8
      work(i) = step
      total(i) = total(i) + work(i)
    end do
  end do
  !$acc wait
  !$acc end data
  if (any(total /= 1275)) error stop
end program

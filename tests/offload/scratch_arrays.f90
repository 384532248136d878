! flags: -fopenacc
! totals: 0 mallocs
! Private and automatic arrays of any size need no heap, whether or not their addresses are passed on.
module columns
  implicit none
contains
  subroutine running_sum(n, x)
    !$acc routine seq
    integer, intent(in) :: n
    real(8) :: x(n)
    integer :: k
    do k = 2, n
      x(k) = x(k) + x(k - 1)
    end do
  end subroutine

  ! Only the row `own` of `wide` is used, but two rows of `pair` are.
  subroutine one_column(width, levels, own, answer)
    !$acc routine seq
    integer, intent(in) :: width, levels, own
    real(8), intent(out) :: answer
    real(8) :: wide(width, levels, 2), pair(width + 1, levels), passed(levels)
    integer :: counts(levels), k
    do k = 1, levels
      wide(own, k, 1) = k; wide(own, k, 2) = own
      pair(own, k) = 1; pair(own + 1, k) = 2
      passed(k) = 1; counts(k) = 3
    end do
    call running_sum(levels, passed)
    answer = 0
    do k = 1, levels
      answer = answer + wide(own, k, 1) + wide(own, k, 2) + pair(own, k) + pair(own + 1, k)
      answer = answer + passed(k) + counts(k)
    end do
  end subroutine

  subroutine one_row(width, levels, own, answer)
    !$acc routine seq
    integer, intent(in) :: width, levels, own
    real(8), intent(inout) :: answer
    real(8) :: wide(width, levels)
    integer :: k
    do k = 1, levels
      wide(own, k) = k * own
    end do
    answer = wide(own, levels) - wide(own, 1)
  end subroutine
end module

program scratch_arrays
  use columns
  implicit none
  integer, parameter :: n = 70
  real(8) :: answers(n), large(3000)
  real, allocatable :: work(:)
  integer :: levels, i, k

  levels = 40
  !$acc parallel loop
  do i = 1, n
    call one_column(n, levels, i, answers(i))
  end do
  if (any(answers /= [(levels * (levels + 7 + i), i = 1, n)])) error stop 'automatic arrays'

  ! Whole arrays for all the threads would outgrow the device.
  !$acc parallel loop
  do i = 1, n
    call one_row(100000, levels, i, answers(i))
  end do
  if (any(answers /= [(39 * i, i = 1, n)])) error stop 'one row of an array'

  allocate (work(500))
  !$acc parallel loop private(large, work)
  do i = 1, n
    large = [(i + k, k = 1, size(large))]
    work = i
    answers(i) = large(i) + sum(work)
  end do
  if (any(answers /= [(502 * i, i = 1, n)])) error stop 'private arrays'
end program

! flags: -fopenmp -fdo-concurrent=host
! env: OMP_NUM_THREADS=3
! The iterations see the state of the thread that meets the loop, whichever thread runs them.
module settings
  implicit none
  integer :: gain = 0
  !$omp threadprivate(gain)
contains
  pure integer function amplified(i)
    integer, intent(in) :: i
    amplified = gain * i
  end function
end module

program concurrent_thread_state
  use, intrinsic :: ieee_arithmetic
  use settings
  implicit none
  type counter
    integer :: count = 5
  end type
  type(counter) :: fresh
  integer :: r(30), i, total, start
  real, volatile :: x(30)
  real :: y(30)
  logical :: is_raised
  character(2) :: line

  gain = 3
  do concurrent (i = 1:30)
    r(i) = amplified(i)
  end do
  if (any(r /= [(3 * i, i = 1, 30)])) error stop 1

  x = 1
  x(30) = 0
  call ieee_set_flag(ieee_divide_by_zero, .false.)
  do concurrent (i = 1:30)
    y(i) = 1 / x(i)
  end do
  call ieee_get_flag(ieee_divide_by_zero, is_raised)
  if (.not. is_raised .or. ieee_is_finite(y(30))) error stop 2

  x = 3
  call ieee_set_rounding_mode(ieee_down)
  do concurrent (i = 1:30)
    y(i) = 1 / x(i)
  end do
  call ieee_set_rounding_mode(ieee_nearest)
  if (any(y /= nearest(1 / 3.0, -1.0))) error stop 3

  total = 0
  start = 7
  do concurrent (i = 1:30, mod(i, 2) == 0) local(fresh) local_init(start) reduce(+: total)
    fresh%count = fresh%count + 1
    start = start + 1
    total = total + fresh%count + start
  end do
  if (total /= 15 * 14 .or. start /= 7) error stop 4

  do concurrent (i = 1:30)
    block
      integer :: large(30000)
      large = i
      r(i) = minval(large) + maxval(large)
    end block
  end do
  if (any(r /= [(2 * i, i = 1, 30)])) error stop 5

  open (10, status='scratch')
  do concurrent (i = 1:30)
    write (10, '(i2)') i
  end do
  rewind (10)
  do i = 1, 30
    read (10, '(a)') line
    read (line, *) r(i)
  end do
  if (any(r /= [(i, i = 1, 30)])) error stop 6
end program

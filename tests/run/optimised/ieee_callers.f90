! flags: -fopenmp
! with: ieee_callees.f90
! A procedure of another file keeps its arithmetic as written while a caller can tell.
module observers
  use, intrinsic :: ieee_arithmetic
  use ieee_callees
  implicit none
contains
  subroutine check_rounding
    real :: y(64)
    call ieee_set_rounding_mode(ieee_down)
    call fill_with_thirds(y)
    if (any(y /= nearest(1 / 3.0, -1.0))) error stop 1
  end subroutine

  subroutine check_flags
    real :: x(64)
    logical :: is_raised
    x = 2
    x(::3) = 0
    call invert_nonzero(x)
    call ieee_get_flag(ieee_divide_by_zero, is_raised)
    if (is_raised) error stop 2
    call check_rounding
    call invert_and_forget(x)
    call ieee_get_flag(ieee_divide_by_zero, is_raised)
    if (.not. is_raised) error stop 3

    !$omp parallel num_threads(3) private(is_raised)
    call ieee_set_flag(ieee_divide_by_zero, .false.)
    call invert_and_forget(x)
    call ieee_get_flag(ieee_divide_by_zero, is_raised)
    if (.not. is_raised) error stop 4
    !$omp end parallel
  end subroutine
end module

program ieee_callers
  use, intrinsic :: ieee_arithmetic
  use observers
  implicit none
  real :: y(64)
  call check_rounding
  call check_flags
  call fill_with_thirds(y)
  if (any(y /= 1 / 3.0)) error stop 5
  if (weighted([1.0, 2.0], 'four', 2.0) /= (6, 4)) error stop 6
end program

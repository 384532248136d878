! hosts: aarch64
! flags: -fopenmp -cpp
! AArch64 has no kind 10, and its own codes for flags and rounding.
program aarch64_model
  use iso_c_binding
  use iso_fortran_env, only: real_kinds
  use ieee_arithmetic
  use omp_lib, only: omp_get_num_threads
  implicit none
  interface
    real(c_long_double) function cbrtl(x) bind(c)
      import
      real(c_long_double), value :: x
    end function
  end interface
  real, volatile :: one = 1, three = 3, small = tiny(1.0), up, down
  logical :: raised(5)
  integer :: threads

#ifdef __GFC_REAL_10__
  error stop 1
#endif
  if (any(real_kinds /= [4, 8, 16]) .or. selected_real_kind(18) /= 16) error stop 2
  if (c_long_double_complex /= 16 .or. cbrtl(27.0_16) /= 3) error stop 3
  if (ieee_support_halting(ieee_invalid)) error stop 4

  call ieee_set_flag(ieee_all, .false.)
  up = one / (three - 3)
  call ieee_get_flag(ieee_all, raised)
  if (any(raised .neqv. [.false., .true., .false., .false., .false.])) error stop 5
  call ieee_set_rounding_mode(ieee_up)
  up = one / three
  call ieee_set_rounding_mode(ieee_down)
  down = one / three
  if (up /= nearest(down, 1.0)) error stop 6
  call ieee_set_underflow_mode(gradual=.false.)
  if (small / three /= 0) error stop 7

  threads = 0
  !$omp metadirective when(device={arch(aarch64)}: parallel num_threads(3) reduction(max: threads))
  block
    threads = omp_get_num_threads()
  end block
  if (threads /= 3) error stop 8
end program

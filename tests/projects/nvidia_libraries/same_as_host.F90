! Makes each call of `calls.inc` with the host's arrays and with the device's. Prints their number.
module calls
  use cublas
  implicit none
  integer, parameter :: m = 3, n = 4, k = 2, ld = 6
  NUMBER :: alpha, beta
  real(kind(alpha)), parameter :: weight = 0.75
contains
  subroutine on_host(which, a, b, c, x, y, found, was_made)
    integer :: which
    NUMBER :: a(ld, ld), b(ld, ld), c(ld, ld), x(*), y(*), found
    logical :: was_made
    was_made = .false.
    select case (which)
    include 'calls.inc'
    end select
    was_made = .true.
  end subroutine

  subroutine on_device(which, a, b, c, x, y, found)
    integer :: which
    NUMBER, device :: a(ld, ld), b(ld, ld), c(ld, ld), x(*), y(*)
    NUMBER :: found
    select case (which)
    include 'calls.inc'
    end select
  end subroutine
end module

program main
  use calls
  implicit none
  NUMBER :: first(ld * ld, 5), host(ld * ld, 5), result(ld * ld, 5), expected, found
  NUMBER, device :: copy(ld * ld, 5)
  integer :: i, which
  logical :: was_made

  first = reshape([(cmplx(2 + sin(i * 1.0), cos(i * 3.0)), i = 1, size(first))], shape(first))
  alpha = (1.5, -0.5)
  beta = (0.25, 2.0)
  do which = 1, huge(which) - 1
    host = first
    copy = first
    expected = 0
    found = 0
    call on_host(which, host(:, 1), host(:, 2), host(:, 3), host(:, 4), host(:, 5), expected, was_made)
    if (.not. was_made) exit
    call on_device(which, copy(:, 1), copy(:, 2), copy(:, 3), copy(:, 4), copy(:, 5), found)
    result = copy
    if (.not. (all(abs(result - host) < 1e-4) .and. abs(found - expected) < 1e-4)) error stop which
  end do
  if (cublasGetError() /= CUBLAS_STATUS_SUCCESS) error stop
  print '(i0)', which - 1
end program

! flags: -fopenacc
! ERFC_SCALED in a kernel, against the host's quadruple precision, on both sides of its series.
program scaled_error_function
  implicit none
  integer, parameter :: n = 4000
  real(8) :: x(n), y(n), extremes(3)
  real(4) :: single(n)
  integer :: i
  x = [(-26 + i / 57d0, i = 1, n - 2), 1d5, 1d200]
  extremes = [-27d0, -1d300, 0d0]
  !$acc kernels
  y = erfc_scaled(x)
  single(1000:n - 1) = erfc_scaled(real(x(1000:n - 1)))
  extremes = erfc_scaled(extremes)
  !$acc end kernels
  if (any(.not. abs(y - erfc_scaled(real(x, 16))) <= 5 * spacing(y))) error stop 1
  do i = 1000, n - 1
    if (.not. abs(single(i) - erfc_scaled(real(real(x(i)), 16))) <= spacing(single(i))) error stop 2
  end do
  if (.not. all(extremes(1:2) > huge(x)) .or. extremes(3) /= 1) error stop 3
end program

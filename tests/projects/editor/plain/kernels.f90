subroutine smooth(u, v, n)
  integer :: n, i
  real :: u(n), v(n)
  !$acc parallel loop
  do i = 1, n
    v(i) = 2 * u(i)
  end do
  !$acc kernels
  do i = 2, n
    u(i) = u(i - 1) + v(i)
  end do
  !$acc end kernels
end subroutine

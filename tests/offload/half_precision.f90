! flags: -fopenacc
! ptx: fma.rn.f16x2 add.rn.f16x2 ld.global.nc.b32 st.global.b32
program half_precision
  implicit none
  real(2) :: x(2, 64), y(2, 64), other(64), total
  integer :: i

  print *, digits(x), precision(x), range(x), huge(x), epsilon(x), kind(1.0_2 * 2), selected_real_kind(3)
  x = reshape([(i / 8.0, i = 1, 128)], shape(x))
  print *, x(1, 2) / 7, sqrt(x(2, 8)), nearest(x(2, 4), 1.0), nearest(x(2, 4), -1.0), x(2, 64) * 4096
  y = 1
  total = 0
  !$acc parallel loop
  do i = 1, 64
    y(1, i) = (2 * x(1, i) + y(1, i)) + 0.5_2
    y(2, i) = (2 * x(2, i) + y(2, i)) + 0.5_2
  end do
  !$acc parallel loop reduction(max:total)
  do i = 1, 64
    other(i) = merge(-abs(x(1, i)) / 4, real(int(x(2, i)), 2) + real(i * 1d0, 2), x(1, i) < 8)
    total = max(total, floor(exp(x(1, i) / 8)) + x(2, i))
  end do
  print '(4f10.3)', sum(real(y)), other(1), other(64), total
end program

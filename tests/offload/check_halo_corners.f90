! flags: -fopenacc -fcheck=offload
! devices: sim
! env: FERROTRAN_CHECK=1
! Cells that nothing wrote are copied, computed with, and brought to the host, and never matter.
program check_halo_corners
  implicit none
  real :: h(0:7, 0:5), scaled(0:7, 0:5), kept(0:7, 0:5)
  integer :: i, j, deep
  !$acc data create(h) copyout(scaled)
  !$acc kernels
  h(1:6, 1:4) = 2
  h(:, 0) = h(:, 4)
  h(:, 5) = h(:, 1)
  scaled = 3 * h
  !$acc end kernels
  deep = 0
  !$acc parallel loop collapse(2) reduction(+: deep)
  do j = 0, 5
    do i = 0, 7
      if (i >= 1 .and. i <= 6 .and. scaled(i, j) > 5) deep = deep + 1
      scaled(i, j) = merge(0.0, scaled(i, j), i == 0)
    end do
  end do
  !$acc end data
  kept = scaled
  if (deep /= 36 .or. sum(kept(0:6, :)) /= 216) error stop
end program

! The forcing changes at each step, and is sent only once.
real :: forcing(10), state(10)
forcing = 1
state = 0
!$omp target data map(to: forcing) map(tofrom: state)
do k = 1, 3
  forcing(4) = k
#ifdef MENDED
  !$omp target update to(forcing)
#endif
  !$omp target teams distribute parallel do ! finds: 'forcing(4)' is read by a kernel, but the host has changed it
  do i = 1, 10
    state(i) = state(i) + forcing(i)
  end do
end do
!$omp end target data
end

! The host tests a residual that stays on the device.
real :: residual(12)
residual = 1
!$omp target data map(tofrom: residual)
!$omp target teams distribute parallel do
do i = 1, 12
  residual(i) = residual(i) / 1000
end do
#ifdef MENDED
!$omp target update from(residual)
#endif
if (maxval(residual) < 0.01) print *, 'converged' ! finds: 'residual(1)' is read by the host, but the device's copy is newer
!$omp end target data
end

real :: weights(20), y(20)
weights = 0.5
#ifdef MENDED
!$omp target enter data map(to: weights)
#else
!$omp target enter data map(alloc: weights)
#endif
!$omp target teams loop map(from: y) ! finds: 'weights(1)' is read by a kernel, but nothing has written it
do i = 1, 20
  y(i) = weights(i) * i
end do
print *, y
end

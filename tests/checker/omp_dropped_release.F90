integer, allocatable :: counts(:), saved(:)
allocate (counts(8), source=0)
!$omp target enter data map(to: counts)
!$omp target teams loop
do i = 1, 8
  counts(i) = i
end do
#ifdef MENDED
!$omp target exit data map(from: counts)
#else
!$omp target exit data map(release: counts)
#endif
saved = counts ! finds: 'counts(1)' is read by the host, but the device's newer copy was dropped
print *, saved
end

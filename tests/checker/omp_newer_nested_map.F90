! FROM copies nothing while an outer mapping holds the data.
real :: a(12)
a = 0
!$omp target enter data map(to: a)
#ifdef MENDED
#define ALWAYS always,
#else
#define ALWAYS
#endif
!$omp target teams loop map(ALWAYS from: a)
do i = 1, 12
  a(i) = i
end do
write (*, '(f5.1)') a(12) ! finds: 'a(12)' is read by the host, but the device's copy is newer
end

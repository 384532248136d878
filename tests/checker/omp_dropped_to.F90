complex :: z(6)
z = (1, 1)
#ifdef MENDED
#define WAY tofrom
#else
#define WAY to
#endif
!$omp target teams loop map(WAY: z)
do i = 1, 6
  z(i) = z(i) * i
end do
print *, abs(z(4)) ! finds: 'z(4)' is read by the host, but the device's newer copy was dropped
end

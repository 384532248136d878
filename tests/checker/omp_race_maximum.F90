real :: x(50), largest
call random_number(x)
largest = 0
#ifdef MENDED
#define REDUCTION reduction(max: largest)
#else
#define REDUCTION map(tofrom: largest)
#endif
!$omp target teams distribute parallel do REDUCTION ! finds: 'largest' is updated by the iterations of a parallel loop at once
do i = 1, 50
  largest = max(largest, x(i))
end do
print *, largest
end

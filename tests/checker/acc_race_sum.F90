real :: x(100), total
x = 1
total = 0
#ifdef MENDED
#define REDUCTION reduction(+: total)
#else
#define REDUCTION copy(total)
#endif
!$acc parallel loop REDUCTION ! finds: 'total' is updated by the iterations of a parallel loop at once
do i = 1, 100
  total = total + x(i)
end do
print *, total
end

real :: work(2), area(50)
#ifdef MENDED
#define PRIVATE private(work)
#else
#define PRIVATE
#endif
!$acc parallel loop PRIVATE ! finds: 'work(1)' is written by one iteration of a parallel loop and used by another
do i = 1, 50
  work(1) = i
  work(2) = 2 * i
  area(i) = product(work)
end do
end

real :: x(64)
x = 1
#ifdef MENDED
#define ORDER seq
#else
#define ORDER independent
#endif
!$acc parallel loop ORDER ! finds: 'x(2)' is written by one iteration of a parallel loop and used by another, in another vector lane
do i = 2, 64
  x(i) = x(i) + x(i-1)
end do
end

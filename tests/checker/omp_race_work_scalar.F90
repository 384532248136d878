real :: x(50), square
#ifdef MENDED
#define PRIVATE private(square)
#else
#define PRIVATE
#endif
!$omp target teams distribute parallel do PRIVATE ! finds: 'square' is a work variable that the iterations of a parallel loop share
do i = 1, 50
  square = i * i
  x(i) = square + 1 / square
end do
end

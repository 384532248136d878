real :: node(0:40)
node = 0
!$omp target teams distribute parallel do ! finds: 'node(1)' is written by one iteration of a parallel loop and used by another
do i = 1, 40
#ifdef MENDED
  !$omp atomic
#endif
  node(i-1) = node(i-1) + 0.5
#ifdef MENDED
  !$omp atomic
#endif
  node(i) = node(i) + 0.5
end do
end

real :: a(4, 10)
#ifdef MENDED
n = 5
#else
n = 6
#endif
!$omp target teams distribute parallel do map(from: a(:, 1:5)) ! finds: 'a(1,6)' is used by a kernel, but lies outside
do j = 1, n
  a(1, j) = j
end do
end

! A transposition in place reads what other iterations write.
real :: a(8, 8), b(8, 8)
call random_number(a)
#ifdef MENDED
#define RESULT b
#else
#define RESULT a
#endif
!$omp target teams loop collapse(2) ! finds: 'a(2,1)' is written by one iteration of a parallel loop and used by another
do j = 1, 8
  do i = 1, 8
    RESULT(i, j) = a(j, i)
  end do
end do
end

real :: a(32)
a = 0
!$omp target data map(to: a)
!$omp target teams loop
do i = 1, 32
  a(i) = i
end do
!$omp target update from(a) nowait
#ifdef MENDED
!$omp taskwait
#endif
print *, a(3) ! finds: 'a(3)' is read by the host before its asynchronous update is known to be complete
!$omp taskwait
!$omp end target data
end

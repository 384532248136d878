! The row is private to the gang, and each worker needs its own.
real :: row(32), a(32, 4, 2)
#ifdef MENDED
#define PRIVATE private(row)
#else
#define PRIVATE
#endif
!$acc parallel loop gang private(row) num_workers(4) vector_length(32) ! finds: a private variable of a gang or worker, in shared memory, is written by one iteration of a parallel loop and used by another, in another worker of its gang
do k = 1, 2
  !$acc loop worker PRIVATE
  do j = 1, 4
    !$acc loop vector
    do i = 1, 32
      row(i) = i * j
    end do
    !$acc loop vector
    do i = 1, 32
      a(i, j, k) = row(33 - i)
    end do
  end do
end do
end

! A running sum down a column whose size is known only at run time.
call columns(24)
contains
  subroutine columns(n)
    real :: column(0:n), total(3)
#ifdef MENDED
#define LEVEL seq
#else
#define LEVEL vector
#endif
    !$acc parallel loop gang private(column) ! finds: a private array of a gang or worker, in scratch memory, is written by one iteration of a parallel loop and used by another, in another vector lane
    do j = 1, 3
      !$acc loop vector
      do i = 0, n
        column(i) = j
      end do
      !$acc loop LEVEL
      do i = 1, n
        column(i) = column(i) + column(i-1)
      end do
      total(j) = column(n)
    end do
  end subroutine
end

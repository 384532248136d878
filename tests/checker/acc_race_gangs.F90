real :: edge(32), a(32, 4)
#ifdef MENDED
#define PRIVATE private(edge)
#else
#define PRIVATE
#endif
!$acc parallel loop gang PRIVATE ! finds: 'edge(1)' is written by one iteration of a parallel loop and used by another, in another gang
do j = 1, 4
  !$acc loop vector
  do i = 1, 32
    edge(i) = i * j
  end do
  !$acc loop vector
  do i = 1, 32
    a(i, j) = edge(33 - i)
  end do
end do
end

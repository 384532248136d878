! A sum of integers passes through shared memory, a copy on the device and one on the host.
use openacc
integer :: counts(64), sums(2), moved(2), kept(2), work(64)
#ifdef MENDED
n = 64
#else
n = 63
#endif
!$acc data create(counts, sums) copyout(moved)
!$acc parallel loop
do i = 1, n
  counts(i) = i
end do
!$acc parallel loop gang private(work) ! finds: 'counts(64)' is read by a kernel, but nothing has written it on the device; the host reads a result of it at
do k = 1, 2
  !$acc loop vector
  do i = 1, 64
    work(i) = counts(i) + k
  end do
  sums(k) = work(1) + work(32 * k)
end do
call acc_memcpy_d2d(moved, sums, 8_8, 0, 0)
!$acc end data
kept = moved
print *, kept
end

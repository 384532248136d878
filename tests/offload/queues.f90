! flags: -fopenacc -fcheck=offload
! devices: sim
! env: FERROTRAN_CHECK=1
! Queues keep their own order, and that which waits give them; the checker has no objection.
program queues
  use openacc
  implicit none
  integer, parameter :: n = 1100000
  integer :: a(200, 3), b(200), total, q, i
  integer, allocatable :: long(:)

  a = 1
  b = 0
  !$acc enter data copyin(a) create(b) async(1)
  !$acc wait(1) async(2)
  !$acc wait(2) async(3)
  do q = 1, 3
    !$acc parallel loop async(q)
    do i = 1, 200
      a(i, q) = a(i, q) + q * i
    end do
    !$acc update host(a(:, q)) async(q)
  end do
  !$acc parallel loop wait(1, 2, 3) async
  do i = 1, 200
    b(i) = sum(a(i, :))
  end do
  call acc_update_self_async(b, acc_async_noval)
  ! This also completes the updates that the default queue has waited for.
  call acc_wait(acc_async_noval)
  if (b(10) /= 63 .or. any(a(10, :) /= [11, 21, 31])) error stop 1

  ! What a queue sends is what it has just fetched.
  !$acc kernels async(1)
  b = 5
  !$acc end kernels
  !$acc update host(b) async(1)
  !$acc update device(b) async(1)
  total = 0
  !$acc parallel loop reduction(+: total) async(1)
  do i = 1, 200
    total = total + b(i)
  end do
  do while (.not. acc_async_test(1))
  end do
  if (total /= 1000) error stop 2
  !$acc exit data delete(a, b)

  ! More than one piece of pinned memory, each way.
  allocate (long(n), source=[(i, i = 1, n)])
  !$acc parallel loop copy(long) async(2)
  do i = n - 9, n
    long(i) = long(i) - long(1)
  end do
  !$acc wait
  if (long(n) /= n - 1 .or. long(n / 2) /= n / 2) error stop 3
end program

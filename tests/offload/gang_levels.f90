! flags: -fopenacc
! ptx: bar.warp.sync
! Each gang runs the whole region, and has its own private variables, which its workers and lanes share.
program gang_levels
  implicit none
  integer, parameter :: n = 70, m = 5, planes = 6
  integer :: a(n, m, planes), sums(m, planes), row(n), visits, total, own, hits, i, j, k

  visits = 0; total = 0; hits = -1
  !$acc parallel num_gangs(7) copy(visits) reduction(+:total)
  !$acc atomic
  visits = visits + 1
  total = total + 2
  !$acc end parallel
  if (visits /= 7 .or. total /= 14) error stop 'redundant code'

  !$acc parallel loop gang num_workers(3) vector_length(32) copyout(a, sums)
  do k = 1, planes
    hits = 0
    !$acc loop worker private(row, own)
    do j = 1, m
      !$acc loop vector
      do i = 1, n
        row(i) = i + j * k
      end do
      own = 0
      !$acc loop vector reduction(+:own)
      do i = 1, n
        a(i, j, k) = row(n + 1 - i)
        own = own + row(i)
      end do
      sums(j, k) = own
      !$acc atomic
      hits = hits + j
    end do
    a(1, 1, k) = hits
  end do
  if (any(a(1, 1, :) /= 15) .or. hits /= -1) error stop 'a scalar of the gang'
  if (any(a(:, m, planes) /= [(i + m * planes, i = n, 1, -1)])) error stop 'an array of the worker'
  if (any(sums(2, :) /= [(n * (n + 1) / 2 + 2 * k * n, k = 1, planes)])) error stop 'reduction'

  row = 3
  !$acc parallel num_gangs(4) firstprivate(row) copyout(sums)
  !$acc loop vector
  do i = 1, n
    row(i) = row(i) + i
  end do
  !$acc loop gang
  do k = 1, planes
    sums(:, k) = row(k:k + m - 1)
  end do
  !$acc end parallel
  if (any(row /= 3) .or. any(sums(:, 2) /= [5, 6, 7, 8, 9])) error stop 'firstprivate'

  !$acc parallel loop tile(8, 4) copyout(a(:, :, 1))
  do j = 1, m
    do i = 1, n
      a(i, j, 1) = i + n * (j - 1)
    end do
  end do
  if (any([a(:, :, 1)] /= [(i, i = 1, n * m)])) error stop 'tiles'
end program

! flags: -fopenmp
! Schedules, collapsed nests, linear, lastprivate and ordered.
program loops
  use omp_lib
  implicit none
  integer :: owner(10), seen(10), grid(7, 5), order(20), i, j, k, n, last, found

  !$omp parallel do num_threads(4)
  do i = 1, 10
    owner(i) = omp_get_thread_num()
  end do
  if (any(owner /= [0, 0, 0, 1, 1, 1, 2, 2, 3, 3])) error stop 1

  !$omp parallel do num_threads(3) schedule(static, 2)
  do i = 10, 1, -1
    owner(i) = omp_get_thread_num()
  end do
  if (any(owner /= [1, 1, 0, 0, 2, 2, 1, 1, 0, 0])) error stop 2

  seen = 0
  call omp_set_schedule(omp_sched_guided, 2)
  !$omp parallel num_threads(3)
  !$omp do schedule(dynamic)
  do i = 1, 10
    seen(i) = seen(i) + 1
  end do
  !$omp do schedule(monotonic: guided, 3)
  do i = 1, 10, 2
    seen(i) = seen(i) + 10
  end do
  !$omp do schedule(runtime)
  do i = 2, 10, 2
    if (i == 4) cycle
    seen(i) = seen(i) + 100
  end do
  !$omp end do nowait
  !$omp loop
  do i = 1, 0
    error stop 3
  end do
  !$omp end parallel
  if (any(seen /= [11, 101, 11, 1, 11, 101, 11, 101, 11, 101])) error stop 4

  k = 5
  !$omp parallel do linear(k:3) lastprivate(last) num_threads(3)
  do i = 1, 10
    seen(i) = k
    k = k + 3
    last = i * i
  end do
  if (any(seen /= [(5 + 3 * i, i = 0, 9)]) .or. k /= 35 .or. last /= 100) error stop 5

  grid = 0
  !$omp parallel do simd collapse(2) num_threads(4)
  do j = 5, 1, -1
    do i = 1, 7
      grid(i, j) = grid(i, j) + i + 10 * j
    end do
  end do
  if (any(grid /= reshape([((i + 10 * j, i = 1, 7), j = 1, 5)], [7, 5]))) error stop 6
  if (i /= 8 .or. j /= 0) error stop 7

  ! A triangle, with a statement between the loops.
  grid = 0
  !$omp parallel do collapse(2) schedule(dynamic, 2) private(k) num_threads(3)
  do j = 1, 5
    k = 2 * j
    do i = j, 7, 2
      grid(i, j) = grid(i, j) + k
    end do
  end do
  do j = 1, 5
    if (any(grid(j::2, j) /= 2 * j) .or. count(grid(:, j) /= 0) /= (9 - j) / 2) error stop 8
  end do

  n = 0
  !$omp parallel do ordered schedule(dynamic) num_threads(4)
  do i = 1, 20
    !$omp ordered
    n = n + 1
    order(n) = i
    !$omp end ordered
  end do
  if (any(order /= [(i, i = 1, 20)])) error stop 9

  found = -1
  !$omp parallel do lastprivate(conditional: found) schedule(static, 1) num_threads(3)
  do i = 1, 20
    if (mod(i, 7) == 0) found = i
  end do
  if (found /= 14) error stop 10

  call wavefront()
  call scans()
  call transformed()

contains

  subroutine wavefront()
    integer :: paths(0:8, 0:8), i, j, n
    paths = 1
    !$omp parallel do ordered(2) schedule(static, 1) num_threads(3)
    do j = 1, 8
      do i = 1, 8
        !$omp ordered depend(sink: j - 1, i) depend(sink: j, i - 1)
        paths(i, j) = paths(i - 1, j) + paths(i, j - 1)
        !$omp ordered depend(source)
      end do
    end do
    if (paths(8, 8) /= 12870) error stop 11
    n = 0
    !$omp parallel do ordered(1) schedule(dynamic) num_threads(3)
    do i = 9, 1, -2
      !$omp ordered doacross(sink: omp_cur_iteration - 1)
      n = 10 * n + i
      !$omp ordered doacross(source:)
    end do
    if (n /= 97531) error stop 12
  end subroutine

  subroutine scans()
    integer :: sums(6), total, i
    total = 100
    !$omp parallel do reduction(inscan, +: total) num_threads(4)
    do i = 1, 6
      total = total + i
      !$omp scan inclusive(total)
      sums(i) = total
    end do
    if (any(sums /= [101, 103, 106, 110, 115, 121]) .or. total /= 121) error stop 13
    total = 1
    !$omp simd reduction(inscan, *: total)
    do i = 1, 6
      sums(i) = total
      !$omp scan exclusive(total)
      total = total * i
    end do
    if (any(sums /= [1, 1, 2, 6, 24, 120]) .or. total /= 720) error stop 14
  end subroutine

  subroutine transformed()
    integer :: visits(9), owner(7), n, i, j
    n = 0
    !$omp tile sizes(2, 2)
    do j = 1, 3
      do i = 1, 3
        n = n + 1
        visits(n) = 10 * j + i
      end do
    end do
    if (any(visits /= [11, 12, 21, 22, 13, 23, 31, 32, 33])) error stop 15
    !$omp parallel do schedule(static, 1) num_threads(2)
    !$omp unroll partial(3)
    do i = 1, 7
      owner(i) = omp_get_thread_num()
    end do
    if (any(owner /= [0, 0, 0, 1, 1, 1, 0])) error stop 16
  end subroutine
end program

! flags: -fopenmp
program target_loops
  implicit none
  integer, parameter :: n = 200
  real(8), allocatable :: a(:, :)
  real(8) :: total, t
  integer :: i, j, last, b(n), counter, scratch(3)

  allocate (a(-1:n, 5))
  !$omp target data map(from: a)
  !$omp target teams distribute parallel do simd collapse(2) private(t)
  do j = 1, 5
    do i = -1, n
      t = i
      a(i, j) = t * j
    end do
  end do
  total = 1
  !$omp target teams loop reduction(+:total) collapse(2)
  do j = 1, 5
    do i = j, n
      total = total + a(i, j)
    end do
  end do
  !$omp target teams distribute private(t)
  do j = 1, 5
    t = 0
    !$omp parallel do reduction(max:t)
    do i = 1, n
      t = max(t, a(i, j))
    end do
    a(0, j) = t
  end do
  !$omp end target data
  print '(6f9.0)', total, a(0, :)

  !$omp target parallel do lastprivate(last, i) map(from: b)
  do i = 1, n
    last = 2 * i
    b(i) = last
  end do
  counter = 0
  !$omp target map(tofrom: counter) nowait depend(inout: b)
  !$omp parallel private(scratch)
  !$omp do
  do j = 1, n
    scratch = b(j)
    b(j) = sum(scratch)
    !$omp atomic
    counter = counter + 1
  end do
  !$omp single
  b(1) = -counter
  !$omp end single
  !$omp end parallel
  !$omp end target
  !$omp taskwait
  !$omp target
  last = 0
  !$omp end target
  print '(5i8)', last, i, counter, b(1), sum(b)
end program

! flags: -fopenmp
subroutine misuse(sized, n)
  implicit none
  integer :: sized(*), n, i, j, x, a(4)
  logical :: flag
  !$omp threadprivate(x)
  !$omp parallel nowait
  !$omp end parallel
  !$omp parallel private(i) shared(i) firstprivate(sized) copyin(n) reduction(+: flag)
  !$omp end parallel
  !$omp parallel private(a(1))
  !$omp end parallel
  !$omp taskloop grainsize(2) num_tasks(2)
  do i = 1, n
  end do
  !$omp simd safelen(2) simdlen(4)
  do i = 1, n
  end do
  !$omp do collapse(2)
  do i = 1, n
  end do
  !$omp do
  do i = 1, n
    if (flag) exit
  end do
  !$omp do ordered(2)
  do i = 1, n
    do j = 1, n
      !$omp ordered depend(sink: i - 1)
    end do
  end do
  !$omp atomic read release
  i = j
  !$omp atomic
  i = j + 1
  !$omp error severity(fatal) message('not ported')
end subroutine

! flags: -fopenmp
! `nowait` directives keep their dependences, among themselves and with the host's tasks.
program deferred_targets
  implicit none
  integer :: a(100), step, i, seen
  a = 0
  !$omp target data map(to: a)
  do step = 1, 3
    !$omp target teams loop nowait depend(inout: a)
    do i = 1, 100
      a(i) = 2 * a(i) + i
    end do
  end do
  !$omp target update from(a(1:50)) nowait depend(inout: a)
  !$omp task depend(in: a) shared(a, seen)
  seen = a(10)
  !$omp end task
  !$omp target update from(a(51:)) nowait depend(inout: a)
  !$omp taskwait
  if (seen /= 70 .or. a(100) /= 700) error stop 1

  !$omp parallel num_threads(2)
  !$omp single
  !$omp task depend(out: a)
  a = 3
  !$omp end task
  !$omp target update to(a) nowait depend(inout: a)
  !$omp target nowait depend(inout: a)
  a(1) = a(2) + a(3)
  !$omp end target
  !$omp target update from(a) nowait depend(inout: a)
  !$omp end single
  !$omp end parallel
  if (a(1) /= 6) error stop 2
  !$omp end target data
end program

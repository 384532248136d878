! flags: -fopenmp
! Routines with OpenMP constructs of their own, and with device addresses as arguments.
module work
contains
  subroutine add_indices(a, total)
    !$omp declare target
    integer :: a(10), total, i
    total = 0
    !$omp parallel do simd reduction(+: total)
    do i = 1, 10
      a(i) = a(i) + i
      total = total + a(i)
    end do
  end subroutine

  subroutine shared_doubling(a)
    !$omp declare target
    integer :: a(10), i
    !$omp do
    do i = 1, 10
      a(i) = 2 * a(i)
    end do
    !$omp single
    a(1) = a(1) + 1
    !$omp end single
  end subroutine

  subroutine negate(a)
    integer :: a(40), i
    !$omp target teams loop
    do i = 1, 40
      a(i) = -a(i)
    end do
  end subroutine
end module

program orphaned_directives
  use work
  integer, target :: a(10, 4)
  integer :: totals(4), j
  a = 0
  !$omp target data map(a)
  !$omp target teams distribute map(from: totals)
  do j = 1, 4
    call add_indices(a(:, j), totals(j))
    !$omp parallel num_threads(8)
    call shared_doubling(a(:, j))
    !$omp end parallel
  end do
  !$omp target data use_device_addr(a)
  call negate(a)
  !$omp end target data
  !$omp end target data
  if (any(totals /= 55) .or. any(sum(a, 1) /= -111)) error stop
end program

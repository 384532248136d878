! flags: -fopenmp
! env: FERROTRAN_SIM_DEVICES=2
! Independent `nowait` directives get queues of their own, and keep each kind of dependence.
program deferred_graph
  use omp_lib
  implicit none
  integer :: base(20), parts(20, 4), total(20), step, k, i, other
  integer(omp_depend_kind) :: writes_base
  logical :: offloads

  base = 0
  !$omp depobj(writes_base) depend(inout: base)
  !$omp target data map(base, total) map(alloc: parts)
  do step = 1, 5
    !$omp target teams loop nowait depend(depobj: writes_base)
    do i = 1, 20
      base(i) = base(i) + i
    end do
    do k = 1, 4
      !$omp target teams loop nowait depend(in: base) depend(out: parts(1, k))
      do i = 1, 20
        parts(i, k) = k * base(i)
      end do
    end do
    !$omp target teams loop nowait depend(iterator(j = 1:4), in: parts(1, j)) depend(out: total)
    do i = 1, 20
      total(i) = sum(parts(i, :))
    end do
  end do
  !$omp taskwait
  !$omp end target data
  if (any(total /= [(50 * i, i = 1, 20)])) error stop 1

  ! From one device to another, and then to the host.
  other = omp_get_num_devices() - 1
  offloads = command_argument_count() > 0
  !$omp target nowait map(total) depend(inout: total) device(0)
  total(1) = 3
  !$omp end target
  !$omp target nowait map(total) depend(inout: total) device(other)
  total(1) = total(1) * 5
  !$omp end target
  !$omp target nowait map(total) depend(inout: total) if(offloads)
  total(1) = total(1) + 1
  !$omp end target
  !$omp taskwait
  if (total(1) /= 16) error stop 2
end program

! flags: -fopenmp
! Tasks, taskloops and allocators in a target region.
program target_tasks
  use omp_lib
  implicit none
  integer :: a(100), total, own, seen, device, i
  logical :: is_host

  total = 0
  !$omp target map(from: a, seen, device, is_host) map(total) uses_allocators(omp_default_mem_alloc)
  device = omp_get_device_num()
  is_host = omp_is_initial_device()
  !$omp parallel private(own) allocate(omp_default_mem_alloc: own)
  !$omp single
  own = 1
  !$omp task depend(out: a)
  own = own + 1
  a = own
  !$omp end task
  !$omp taskwait
  seen = own
  !$omp taskloop reduction(+: total) grainsize(10)
  do i = 1, 100
    total = total + i * a(i)
  end do
  !$omp end single
  !$omp end parallel
  !$omp end target
  if (seen /= 1 .or. total /= 10100) error stop 1
  if (device /= merge(omp_get_initial_device(), 0, is_host)) error stop 2
end program

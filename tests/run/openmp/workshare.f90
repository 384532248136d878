! flags: -fopenmp
! WORKSHARE, the other block constructs, locks and allocators.
program workshare
  use omp_lib
  implicit none
  integer :: a(6, 4), b(6), i, total, runs
  integer, allocatable :: c(:)
  real(8), allocatable :: aligned(:)
  real(8) :: local(3)
  !$omp allocate(local) align(128)
  integer(omp_lock_kind) :: lock
  integer(omp_allocator_handle_kind) :: allocator

  b = [(i, i = 1, 6)]
  !$omp parallel workshare num_threads(3)
  a = spread(b, 2, 4)
  b(2:) = b(:5) + b(2:)
  where (a > 4) a = -a
  c = b(::2)
  c = c * 2
  total = sum(a)
  runs = dot_product(b, b)
  forall (i = 1:4) a(i, i) = 0
  !$omp end parallel workshare
  if (any(b /= [1, 3, 5, 7, 9, 11]) .or. any(c /= [2, 10, 18])) error stop 1
  if (total /= -4 .or. runs /= 286 .or. sum(a) /= -14) error stop 2

  total = 0
  runs = 0
  call omp_init_lock(lock)
  !$omp parallel num_threads(4)
  !$omp masked filter(2)
  b(1) = omp_get_thread_num()
  !$omp end masked
  !$omp scope reduction(+: runs)
  runs = runs + 1
  !$omp end scope
  if (runs /= 4) error stop 3
  do i = 1, 500
    !$omp critical (tally)
    total = total + 1
    !$omp end critical (tally)
    call omp_set_lock(lock)
    b(2) = b(2) + 1
    call omp_unset_lock(lock)
  end do
  !$omp end parallel
  call omp_destroy_lock(lock)
  if (b(1) /= 2 .or. total /= 2000 .or. b(2) /= 2003) error stop 4

  allocator = omp_init_allocator(omp_default_mem_space, 1, [omp_alloctrait(omp_atk_alignment, 512)])
  !$omp parallel num_threads(2) firstprivate(b) allocate(allocator: b)
  if (mod(loc(b), 512) /= 0 .or. b(1) /= 2) error stop 5
  !$omp end parallel
  !$omp allocators allocate(allocator: aligned)
  allocate (aligned(3), source=1d0)
  if (mod(loc(aligned), 512) /= 0 .or. sum(aligned) /= 3 .or. mod(loc(local), 128) /= 0) error stop 6
  deallocate (aligned, c)
  call omp_destroy_allocator(allocator)
end program

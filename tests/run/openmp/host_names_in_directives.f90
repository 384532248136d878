! flags: -fopenmp -fopenacc
! An internal procedure may mention a variable of its host only in a declarative directive.
subroutine host(a, allocator, total)
  use omp_lib
  implicit none
  real :: a(10), total
  integer(omp_allocator_handle_kind) :: allocator
  call internal
contains
  subroutine internal
    real :: work(10)
    !$omp allocate(work) allocator(allocator)
    !$acc declare copyin(a)
    work = 2
    total = sum(work)
  end subroutine
end subroutine

program host_names_in_directives
  use omp_lib
  implicit none
  real :: values(10) = 1, total
  call host(values, omp_default_mem_alloc, total)
  if (total /= 20) error stop
end program

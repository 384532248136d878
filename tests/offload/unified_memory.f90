! flags: -fopenmp
! devices: cpu sim cuda
! `requires unified_shared_memory`: kernels run on the device, and follow any address of the host's.
module lists
  implicit none
  !$omp requires unified_shared_memory
  type node
    integer :: value
    type(node), pointer :: next => null()
  end type
  integer :: offset = 0
contains
  integer function shifted(i)
    !$omp declare target
    integer, value :: i
    shifted = i + offset
  end function

  subroutine start_filling(a)
    integer :: a(:), on_stack(size(a)), i
    on_stack = 7
    !$omp target teams distribute parallel do nowait
    do i = 1, size(a)
      a(i) = on_stack(i)
    end do
    !$omp taskwait
  end subroutine
end module

program unified_memory
  use lists
  use omp_lib
  implicit none
  !$omp requires unified_shared_memory
  type(node), target :: head
  type(node), target, save :: tail
  type(node), pointer :: at
  integer :: a(50), total, i
  logical :: is_on_host

  allocate(head%next)
  head%value = 1
  head%next = node(20, tail)
  tail%value = 300
  offset = 1000
  total = 0
  !$omp target map(tofrom: total, is_on_host) private(at)
  is_on_host = omp_is_initial_device()
  at => head
  do while (associated(at))
    total = total + shifted(at%value)
    at => at%next
  end do
  !$omp end target
  if (is_on_host) error stop 1
  if (total /= 3321) error stop 2

  a = 1
  !$omp target data map(to: a)
  a = 2
  !$omp target teams distribute parallel do
  do i = 1, size(a)
    a(i) = a(i) + i
  end do
  !$omp end target data
  if (a(50) /= 52) error stop 3

  call start_filling(a)
  if (any(a /= 7)) error stop 4
  deallocate(head%next)
end program

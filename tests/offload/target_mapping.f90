! flags: -fopenmp
! devices: cpu sim cuda
module shared_state
  implicit none
  integer :: offset = 3
  !$omp declare target(offset)
contains
  integer function shifted(x)
    !$omp declare target
    integer, value :: x
    shifted = x + offset
  end function
end module

program target_mapping
  use shared_state
  use iso_c_binding
  use omp_lib
  implicit none
  type leaf
    integer, allocatable :: v(:)
  end type
  type tree
    integer :: n
    type(leaf), allocatable :: leaves(:)
    integer, allocatable :: spare(:)
  end type
  type(tree) :: t
  integer, target :: a(4)
  integer :: x, i
  type(c_ptr) :: address
  logical :: on_host

  t%n = 2
  t%leaves = [leaf([1, 2]), leaf([3, 4, 5])]
  !$omp target teams distribute
  do i = 1, t%n
    t%leaves(i)%v = t%leaves(i)%v * size(t%leaves(i)%v)
  end do
  if (any(t%leaves(2)%v /= [9, 12, 15])) error stop 'deep mapping'

  t%spare = [1, 1]
  !$omp target enter data map(to: t%spare)
  !$omp target map(t%spare)
  t%spare = 8
  !$omp end target
  if (any(t%spare /= 1)) error stop 'present component'
  !$omp target exit data map(from: t%spare)
  if (any(t%spare /= 8)) error stop 'component alone'

  offset = 100
  !$omp target map(from: x, on_host)
  x = shifted(1)
  on_host = omp_is_initial_device()
  !$omp end target
  if (x /= 4 .or. on_host) error stop 'initial value on the device'
  !$omp target update to(offset)
  !$omp target defaultmap(tofrom: scalar)
  x = shifted(1)
  !$omp end target
  if (x /= 101) error stop 'updated value'

  a = 1
  !$omp target data map(to: a)
  a = 2
  !$omp target map(always, tofrom: a(1:2))
  a(1:2) = a(1:2) + 10
  !$omp end target
  !$omp target if(.false.) map(from: on_host)
  a(3) = a(3) + 20
  on_host = omp_is_initial_device()
  !$omp end target
  !$omp target firstprivate(a) map(from: x)
  x = a(4)
  a = 0
  !$omp end target
  address = c_loc(a)
  !$omp target data use_device_ptr(address)
  if (c_associated(address, c_loc(a))) error stop 'use_device_ptr'
  !$omp end target data
  !$omp target data use_device_addr(a)
  !$omp target has_device_addr(a) map(from: i)
  i = a(4)
  !$omp end target
  !$omp end target data
  !$omp end target data
  if (any(a /= [12, 12, 22, 2]) .or. x /= 2 .or. i /= 1 .or. .not. on_host) error stop 'always, if, firstprivate'
end program

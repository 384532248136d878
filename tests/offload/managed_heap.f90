! flags: -fopenacc -gpu=managed
! devices: cpu sim cuda
! With -gpu=managed, what is allocated needs no data directives, and static data keeps its copies.
module grids
  implicit none
  type level
    real, allocatable :: values(:)
    type(level), pointer :: coarser => null()
  end type
  integer, allocatable :: weights(:)
  !$acc declare create(weights)
contains
  integer function weight(i)
    !$acc routine seq
    integer, value :: i
    weight = weights(i)
  end function

  logical function has_weights()
    !$acc routine seq
    has_weights = allocated(weights)
  end function

  ! The array is freed while the kernels are still queued, and the host then allocates its like.
  subroutine queue_doubling(a)
    integer :: a(:)
    integer :: work(size(a)), i
    work = a
    !$acc parallel loop async(1) present(work)
    do i = 1, size(a)
      a(i) = a(i) + work(i)
    end do
  end subroutine
end module

program managed_heap
  use grids
  use openacc
  implicit none
  integer, parameter :: n = 300
  type(level), pointer :: fine
  integer, allocatable :: a(:), other(:)
  integer :: fixed(n), total, i

  allocate(fine)
  allocate(fine%coarser)
  fine%values = [(real(i), i = 1, n)]
  allocate(fine%coarser%values(n / 2))
  !$acc parallel loop
  do i = 1, n / 2
    fine%coarser%values(i) = fine%values(2 * i)
  end do
  if (any(fine%coarser%values /= [(2 * i, i = 1, n / 2)])) error stop 1

  ! There is one copy, so no update is needed, and one does no harm.
  allocate(a(n), source=1)
  if (.not. acc_is_present(a) .or. acc_is_present(fixed)) error stop 2
  fixed = 1
  !$acc data copyin(a, fixed)
  a = 2
  fixed = 2
  !$acc parallel loop
  do i = 1, n
    a(i) = 10 * a(i) + fixed(i)
  end do
  !$acc update device(a)
  !$acc end data
  if (any(a /= 21)) error stop 3

  allocate(weights(n))
  weights = 3
  total = 0
  !$acc parallel loop reduction(+: total)
  do i = 1, n
    total = total + weight(i)
  end do
  if (total /= 3 * n) error stop 4

  call queue_doubling(a)
  allocate(other(n), source=-1000)
  !$acc update self(a)
  if (any(a /= 42) .or. any(other /= -1000)) error stop 5
  deallocate(fine%coarser)
  deallocate(fine, weights)
  !$acc serial copyout(total)
  total = merge(1, 0, has_weights())
  !$acc end serial
  if (total /= 0) error stop 6
end program

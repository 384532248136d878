! flags: -fopenacc -fopenmp
! Sections of one array and components of one structure are present each for itself, yet a kernel
! finds them all.
! devices: cpu sim cuda
program shared_entries
  use openacc
  implicit none
  type pair
    integer :: from(4), n, to(4)
  end type
  type outer
    real :: unused(3)
    type(pair) :: pairs(2)
  end type
  integer :: a(20), g(3, 4), i
  integer, allocatable :: h(:, :)
  type(pair) :: x
  type(outer) :: o

  a = [(i, i = 1, 20)]
  !$acc parallel loop copyout(a(16:20)) copyin(a(1:5))
  do i = 1, 5
    a(i + 15) = -a(i)
    a(i) = 0
  end do
  if (any(a /= [(i, i = 1, 15), (-i, i = 1, 5)])) error stop 1
  !$omp target teams distribute parallel do map(alloc: a(3:2)) map(to: a(16:17)) map(from: a(8:9))
  do i = 1, 2
    a(i + 7) = a(i + 15)
  end do
  if (any(a(7:10) /= [7, -1, -2, 10])) error stop 2

  ! What lies between is absent, and each section ends by itself.
  allocate(h(2, 6), source=1)
  !$acc enter data copyin(h(:, 1), h(:, 5))
  if (acc_is_present(h(:, 3)) .or. .not. acc_is_present(h(:, 5))) error stop 3
  h(:, 3) = 3
  !$acc serial copy(h(:, 3)) present(h(:, 1), h(:, 5))
  h(:, 5) = h(:, 1) + h(:, 3)
  h(:, 3) = 6
  !$acc end serial
  !$acc exit data copyout(h(:, 5))
  !$acc serial copy(h(:, 4:6))
  h(:, 6) = h(:, 5) + 1
  !$acc end serial
  !$acc exit data delete(h(:, 1))
  if (any(h(1, :) /= [1, 1, 6, 1, 4, 5]) .or. acc_is_present(h(:, 1))) error stop 4

  x = pair([1, 2, 3, 4], 3, 0)
  !$acc parallel loop copyin(x%from) copyout(x%to)
  do i = 1, 4
    x%to(i) = x%n * x%from(i)
    x%from(i) = 0
  end do
  if (any(x%to /= [3, 6, 9, 12]) .or. x%from(1) /= 1) error stop 5
  !$acc enter data copyin(x%from)
  !$acc data copyout(x%to)
  x%n = 5
  x%from = 0
  !$acc parallel loop
  do i = 1, 4
    x%to(i) = x%n * x%from(i)
  end do
  x%n = 1
  !$acc parallel loop default(present)
  do i = 1, 4
    x%to(i) = x%to(i) + x%n
  end do
  if (x%to(1) /= 3) error stop 6
  !$acc end data
  !$acc exit data delete(x%from)
  if (any(x%to /= [6, 11, 16, 21]) .or. any(x%from /= 0)) error stop 7

  o%pairs = [pair(2, 7, 0), pair(0, 0, 0)]
  !$acc data copyin(o%pairs(1)%from) copyout(o%pairs(2)%to)
  !$acc kernels
  o%pairs(2)%to = o%pairs(1)%n * o%pairs(1)%from
  !$acc end kernels
  !$acc end data
  if (any(o%pairs(2)%to /= 14)) error stop 8

  ! Rows interleave, and a row leaves alone what the host does to the others.
  g = 1
  call add_rows(g(1, :), g(3, :))
  if (any(g(3, :) /= 2) .or. any(g(:2, :) /= 1)) error stop 9
  !$acc data copy(g(3, :))
  g(2, :) = 5
  call add_rows(g(3, 1:2), g(1:2, 3))
  call add_rows(g(1:2, 2), g(3, 3:4))
  !$acc end data
  if (any(g /= reshape([1, 5, 2, 1, 5, 2, 3, 7, 3, 1, 5, 7], [3, 4]))) error stop 10

  a = [(i * i, i = 1, 20)]
  if (rise(a(1:19), a(2:20)) /= 399) error stop 11
contains
  subroutine add_rows(from, to)
    integer, intent(in) :: from(:)
    integer, intent(inout) :: to(:)
    !$acc kernels
    to = to + from
    !$acc end kernels
  end subroutine

  integer function rise(left, right)
    integer, intent(in) :: left(:), right(:)
    integer :: k
    rise = 0
    !$acc parallel loop reduction(+:rise)
    do k = 1, size(left)
      rise = rise + right(k) - left(k)
    end do
  end function
end program

! flags: -fopenacc -fopenmp
! with: shapes.f90
! devices: cpu sim cuda
! recursive: total
! Bindings and SELECT TYPE follow the dynamic type, whichever file defines it or makes the object.
module more_shapes
  use shapes
  implicit none
  type, extends(square) :: frame
    integer :: hole
  contains
    procedure :: area => area_of_frame
  end type
  type :: slot
    class(shape), allocatable :: item
  end type
contains
  integer function area_of_frame(this)
    !$acc routine seq
    class(frame), intent(in) :: this
    area_of_frame = this%square%area() - this%hole
  end function

  integer function kind_of(item)
    class(*), intent(in) :: item
    select type (item)
    type is (square)
      kind_of = item%side
    class is (square)
      kind_of = -item%side
    type is (integer)
      kind_of = 1000 * item
    class default
      kind_of = 0
    end select
  end function

  subroutine measure_all(items, areas)
    class(shape), intent(in) :: items(:)
    integer, intent(out) :: areas(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(items)
      areas(i) = items(i)%area()
    end do
  end subroutine
end module

program polymorphic_calls
  use more_shapes
  implicit none
  integer, parameter :: n = 50
  type(slot) :: slots(n)
  class(shape), allocatable :: one
  integer :: expected(n), found(n), i

  do i = 1, n
    if (mod(i, 3) == 0) then
      slots(i)%item = frame(1, i, 2)
    else
      call make_square(slots(i)%item, i)
    end if
  end do
  ! A callee uses the device's copy of a module variable.
  unit = 3
  !$acc update device(unit)
  expected = [(slots(i)%item%total(), i = 1, n)]
  unit = -1

  !$omp target teams distribute parallel do map(to: slots) map(from: found)
  do i = 1, n
    found(i) = slots(i)%item%total()
  end do
  if (any(found /= expected)) error stop 1

  !$acc enter data copyin(slots)
  do i = 1, n
    !$acc enter data copyin(slots(i)%item)
  end do
  !$acc parallel loop present(slots) copyout(found)
  do i = 1, n
    found(i) = kind_of(slots(i)%item) + kind_of(i) + kind_of(1.0)
    if (same_type_as(slots(i)%item, slots(3)%item)) found(i) = found(i) + 1
  end do
  if (any(found /= [(1000 * i + merge(1 - i, i, mod(i, 3) == 0), i = 1, n)])) error stop 2

  call measure_all([(frame(1, i, i), i = 1, n)], found)
  if (any(found /= [(3 * i * i - i, i = 1, n)])) error stop 3

  ! The host takes the branch, and the object comes back with its type.
  one = frame(1, 4, 0)
  !$acc kernels copy(one) copyout(found)
  select type (one)
  type is (frame)
    one%hole = 5
    do i = 1, n
      found(i) = i * one%side
    end do
  class default
    found = 0
  end select
  !$acc end kernels
  if (found(n) /= 4 * n .or. one%area() /= -21) error stop 4

  !$omp target firstprivate(one) map(from: found)
  found(1) = one%area()
  !$omp end target
  if (found(1) /= 43) error stop 5
end program

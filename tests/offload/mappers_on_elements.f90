! flags: -fopenmp
! A mapper applies to each element of an array, and to the components that a structure brings.
module meshes
  implicit none
  type cell
    integer :: n = 2
    integer, pointer :: values(:) => null()
  end type
  !$omp declare mapper(cell :: c) map(c, c%values(1:c%n))
  !$omp declare mapper(reading: cell :: c) map(to: c, c%values)
  type patch
    type(cell) :: corner
    type(cell), allocatable :: cells(:)
    integer, allocatable :: plain(:)
  end type
  type mesh
    type(patch), allocatable :: patches(:)
  contains
    procedure :: double
  end type
contains
  subroutine double(this)
    class(mesh), intent(inout) :: this
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(this%patches)
      this%patches(i)%corner%values = 2 * this%patches(i)%corner%values
      this%patches(i)%cells(2)%values = this%patches(i)%plain
    end do
  end subroutine
end module

program mappers_on_elements
  use meshes
  use omp_lib
  use iso_c_binding
  implicit none
  type(cell) :: row(3)
  type(mesh) :: m
  integer :: i, total
  logical :: is_shared

  do i = 1, 3
    allocate(row(i)%values(2), source=i)
  end do
  !$omp target map(row(2:3)) map(from: is_shared)
  row(2)%values = row(2)%values + row(3)%values
  is_shared = omp_is_initial_device()
  !$omp end target
  if (any(row(2)%values /= 5)) error stop 1
  !$omp target map(mapper(reading), tofrom: row) map(from: total)
  total = sum(row(1)%values) + sum(row(2)%values)
  row(1)%values = 0
  row(3)%n = 1
  !$omp end target
  if (total /= 12) error stop 2
  if (.not. is_shared .and. (row(1)%values(1) /= 1 .or. row(3)%n /= 2)) error stop 3

  allocate(m%patches(2))
  do i = 1, 2
    allocate(m%patches(i)%cells(2))
    allocate(m%patches(i)%corner%values(2), m%patches(i)%cells(2)%values(2), source=i)
    m%patches(i)%plain = [7, 8]
  end do
  call m%double()
  if (any(m%patches(2)%corner%values /= 4) .or. any(m%patches(1)%cells(2)%values /= [7, 8])) error stop 4

  !$omp target enter data map(to: m)
  m%patches(2)%corner%values = 10
  !$omp target update to(m)
  call m%double()
  !$omp target exit data map(from: m)
  if (any(m%patches(2)%corner%values /= 20) .or. any(m%patches(1)%corner%values /= 4)) error stop 5
  if (.not. is_shared) then
    if (omp_target_is_present(c_address(m%patches(2)%corner%values), omp_get_default_device()) /= 0) error stop 6
  end if
contains
  type(c_ptr) function c_address(values)
    integer, target :: values(:)
    c_address = c_loc(values(1))
  end function
end program

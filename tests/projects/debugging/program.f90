module fields
  implicit none
  type :: point
    real :: x, y
  end type
  type, extends(point) :: probe
    character(5) :: tag
    integer, allocatable :: hits(:)
    type(probe), pointer :: next => null()
  end type
  integer :: calls = 40
  real(8), allocatable :: grid(:, :)
contains
  subroutine inspect(row, n, cells, label, words, item, extra)
    integer, intent(in) :: row(0:), n, cells(n, 2)
    character(*), intent(in) :: label, words(:)
    class(probe), intent(in) :: item
    integer, optional :: extra
    integer :: scratch(n)
    scratch = 7 ! first statement
    calls = calls + 1 ! in inspect
    if (present(extra)) print *, row, cells, label, words, item%x, scratch
  end subroutine
end module

program demo
  use fields
  implicit none
  integer :: i, table(2, 3), total, shared
  integer, target :: line(6) = [1, 2, 3, 4, 5, 6]
  integer, pointer :: evens(:)
  integer, allocatable :: never(:)
  character(:), allocatable :: name
  logical :: flag
  complex :: z
  type(probe) :: p
  common /counts/ total, shared
  table = reshape(line, [2, 3])
  evens => line(2::2)
  name = 'Ada Lovelace'
  flag = .true.
  z = (1.5, -2)
  shared = 9
  p = probe(1.0, 2.5, 'north', [3, 4])
  allocate(grid(-1:0, 2), source=0.5d0)
  call inspect(table(2, :), 3, line, name(1:3), ['ab', 'cd'], p) ! the call
  do i = 1, 3
    total = i ! in the loop
  end do
  block
    real :: i
    i = 0.25
    associate (corner => table(2, 2:3))
      print *, i, corner ! in the block
    end associate
  end block
  !$omp parallel num_threads(1) private(i)
  i = 77
  total = i + table(1, 2) ! in the region
  !$omp end parallel
  call inner()
contains
  subroutine inner()
    if (flag) print *, name ! in inner
  end subroutine
end program

! flags: -fopenacc -fopenmp
! The host calls the type-bound functions in the bounds of a construct's loops.
module grids
  implicit none
  type :: grid
    integer :: cells = 3
  contains
    procedure :: extent
  end type
  type, extends(grid) :: padded_grid
  contains
    procedure :: extent => padded_extent
  end type
contains
  integer function extent(this)
    class(grid), intent(in) :: this
    extent = this%cells
  end function

  integer function padded_extent(this)
    class(padded_grid), intent(in) :: this
    padded_extent = this%cells + 2
  end function

  subroutine mark(rows, columns, marks)
    class(grid), intent(in) :: rows, columns
    integer, intent(inout) :: marks(6, 6)
    integer :: i, j
    !$acc parallel loop collapse(2) default(none) copy(marks)
    do j = 1, columns%extent()
      do i = 2, rows%extent() + 1
        marks(i, j) = marks(i, j) + 1
      end do
    end do
    !$omp target teams distribute parallel do collapse(2) map(marks)
    do j = 1, columns%extent()
      do i = 2, rows%extent() + 1
        marks(i, j) = marks(i, j) + 10
      end do
    end do
  end subroutine
end module

program main
  use grids
  implicit none
  integer :: marks(6, 6) = 0
  call mark(grid(), padded_grid(), marks)
  if (any(marks(2:4, :5) /= 11) .or. count(marks /= 0) /= 15) error stop
end program

! flags: -fopenmp
! A CLASS variable brings the allocatable components of its declared type.
module solvers
  implicit none
  type options
    integer, allocatable :: weights(:)
  end type
  type solver
    integer, allocatable :: u(:)
    class(options), allocatable :: settings
    class(*), allocatable :: anything
  end type
  type, extends(solver) :: tuned_solver
    real :: extra(5) = 0
  end type
contains
  subroutine weigh(this)
    class(solver), intent(inout) :: this
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, 3
      this%u(i) = this%u(i) * this%settings%weights(i)
    end do
  end subroutine
end module

program class_components
  use solvers
  implicit none
  type(tuned_solver) :: s
  s%u = [1, 2, 3]
  s%settings = options([2, 3, 4])
  s%anything = 'text'
  call weigh(s)
  if (any(s%u /= [2, 6, 12])) error stop 1
end program

! flags: -fopenmp
subroutine triangle(a, n)
  integer :: n, i, j
  real :: a(n, n)
  forall (i = 1:n, j = 1:i) a(i, j) = 0
  do concurrent (i = 1:n, j = i:n)
    a(i, j) = 1
  end do
end subroutine

subroutine every_other
  real, target :: samples(10)
  real, pointer, contiguous :: view(:)
  view => samples(::2)
  view => samples(3:3:2)
end subroutine

module redefined
  type counter
    integer :: count
  contains
    procedure :: add_one, add_many
    generic :: add => add_one, add_many
  end type
  interface operator(+)
    module procedure saturated
  end interface
  interface assignment(=)
    module procedure round
  end interface
contains
  subroutine add_one(this, step)
    class(counter) :: this
    integer :: step
  end subroutine

  subroutine add_many(this, steps)
    class(counter) :: this
    integer :: steps
  end subroutine

  integer function saturated(a, b)
    integer, intent(in) :: a, b
    saturated = max(a, b)
  end function

  subroutine round(whole, x)
    integer, intent(out) :: whole
    real, intent(in) :: x
    whole = nint(x)
  end subroutine
end module

subroutine task_on_device(depth)
  integer :: depth
  !$omp target
  !$omp task final(depth)
  !$omp end task
  !$omp end target
end subroutine

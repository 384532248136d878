module vectors
  implicit none
  private
  public :: vector, operator(+), operator(.dot.), assignment(=), describe, padded, scale_by
  type vector
    real :: x(2) = 0
  end type
  real, save :: scale_by = 1
  interface operator(+)
    module procedure add
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure from_real
  end interface
  interface describe
    module procedure describe_scalar, describe_array, describe_real
  end interface
contains
  elemental type(vector) function add(a, b)
    type(vector), intent(in) :: a, b
    add%x = a%x + b%x
  end function

  pure real function dot(a, b)
    type(vector), intent(in) :: a, b
    dot = scale_by * sum(a%x * b%x)
  end function

  elemental subroutine from_real(v, x)
    type(vector), intent(out) :: v
    real, intent(in) :: x
    v%x(1) = x
  end subroutine

  integer function describe_scalar(v, bonus)
    type(vector), intent(in) :: v
    integer, intent(in), optional :: bonus
    describe_scalar = 1
    if (present(bonus)) describe_scalar = 1 + bonus
  end function

  integer function describe_array(v)
    type(vector), intent(in) :: v(:)
    describe_array = 10 * size(v)
  end function

  integer function describe_real(x)
    real, intent(in) :: x
    describe_real = -1
  end function

  ! The caller works out the size of the result from that of a local array.
  function padded(a)
    integer, intent(in) :: a(:)
    integer :: margin(0:size(a) + 1)
    integer :: padded(size(margin))
    margin = [0, a, 0]
    padded = margin
  end function
end module

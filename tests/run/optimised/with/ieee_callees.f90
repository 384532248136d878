! Nothing here reads a flag or sets a mode, but a caller may.
module ieee_callees
  use, intrinsic :: ieee_arithmetic
  implicit none
contains
  subroutine fill_with_thirds(y)
    real, intent(out) :: y(:)
    real :: three
    integer :: i
    three = 3
    do i = 1, size(y)
      y(i) = third_of(1.0)
    end do
  contains
    real function third_of(x)
      real, intent(in) :: x
      third_of = x / three
    end function
  end subroutine

  subroutine invert_nonzero(x)
    real, intent(inout) :: x(:)
    integer :: i
    do i = 1, size(x)
      if (x(i) /= 0) x(i) = 1 / x(i)
    end do
  end subroutine

  subroutine invert_and_forget(x)
    real, intent(in) :: x(:)
    real :: unused
    integer :: i
    do i = 1, size(x)
      unused = 1 / x(i)
    end do
  end subroutine

  complex(8) function weighted(x, label, factor)
    real, intent(in) :: x(:)
    character(*), intent(in) :: label
    real, value, optional :: factor
    weighted = cmplx(sum(x) * factor, len(label), 8)
  end function
end module

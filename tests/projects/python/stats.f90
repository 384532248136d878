module stats
  implicit none
  integer :: calls = 0
  real(8), allocatable :: history(:)
contains
  subroutine scale(x, factor, total)
    real(8), intent(inout) :: x(:, :)
    real(8), intent(in) :: factor
    real(8), intent(out) :: total
    x = factor * x
    total = sum(x)
    calls = calls + 1
    history = x(1, :)
  end subroutine

  integer function letters(text)
    character(*), intent(in) :: text
    letters = len_trim(text)
  end function
end module

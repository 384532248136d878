! flags: -fcheck=all
! The PAD of RESHAPE may be an absent argument.
program absent_pad
  implicit none
  integer :: spare(4) = [7, 0, 8, 0]
  if (any(square([1, 2, 3, 4]) /= reshape([1, 2, 3, 4], [2, 2]))) error stop 1
  if (any(square([1, 2], spare(::2)) /= reshape([1, 2, 7, 8], [2, 2]))) error stop 2
contains
  function square(a, pad)
    integer, intent(in) :: a(:)
    integer, intent(in), optional :: pad(:)
    integer :: square(2, 2)
    square = reshape(a, [2, 2], pad)
  end function
end program

! Sections of every kind reach a procedure without a copy, and a copy is made only where needed.
program descriptors
  implicit none
  type item
    integer :: id
    real(8) :: x
    integer(1) :: flag
  end type
  real(8), target :: a(-2:7, 0:4)
  real(8), pointer :: q(:, :), flat(:)
  real(8), pointer, contiguous :: square(:, :)
  type(item), target :: s(5)
  character(10), target :: c(4)
  character(:), pointer :: middles(:)
  complex, target :: z(6)
  real, pointer :: parts(:)
  integer, allocatable :: e(:)
  integer :: i

  a = reshape([(i, i = 1, 50)], shape(a))
  q(5:, -1:) => a(7:0:-3, 1:4:2)
  if (any(lbound(q) /= [5, -1]) .or. any(ubound(q) /= [7, 0])) stop 1
  if (any(q(7:5:-2, 0) /= [34, 40]) .or. is_contiguous(q)) stop 2
  if (address(q(7:5:-2, 0)) - loc(a) /= 264) stop 3
  if (address(s(2:5:2)%x) - loc(s) /= 32) stop 4
  if (dense_address(a(:, 2)) /= loc(a(-2, 2))) stop 5
  flat => a(:, 3)
  if (dense_address(flat) /= loc(flat(1))) stop 6

  s%x = [1, 2, 3, 4, 5]
  call negate(s(5:1:-2)%x, 2)
  if (any(s%x /= [1, 2, -3, 4, -5])) stop 7
  square(0:2, 0:2) => flat(2:)
  if (square(1, 2) /= flat(9)) stop 8

  c = ['abcdefghij', 'bcdefghijk', 'cdefghijkl', 'defghijklm']
  middles => c(4:2:-1)(3:6)
  if (len(middles) /= 4 .or. middles(1) /= 'fghi') stop 9
  middles(:)(2:3) = '*'
  if (c(2) /= 'bcd* ghijk') stop 10

  z = [(cmplx(i, -i), i = 1, 6)]
  parts => z(::2)%im
  parts = parts + z(4:)%re
  if (any(z(::2) /= [(1, 3), (3, 2), (5, 1)])) stop 11

  allocate(e(5:2))
  if (.not. allocated(e) .or. lbound(e, 1) /= 1 .or. ubound(e, 1) /= 0) stop 12
  if (size(a(3:2, :)) /= 0 .or. any(shape(a(3:2, ::2)) /= [0, 3])) stop 13
contains
  integer(8) function address(x)
    real(8), intent(in) :: x(:)
    address = loc(x(1))
  end function

  integer(8) function dense_address(x)
    real(8), intent(in) :: x(*)
    dense_address = loc(x(1))
  end function

  subroutine negate(x, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: x(n)
    x = -x
  end subroutine
end program

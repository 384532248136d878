! Power iteration on a sparse matrix that a derived type holds in allocatable components.
module matrices
  implicit none
  type sparse_matrix
    integer, allocatable :: first(:), column(:)
    real(8), allocatable :: value(:)
  end type
  interface operator(*)
    module procedure times
  end interface
contains
  function times(a, x) result(y)
    type(sparse_matrix), intent(in) :: a
    real(8), intent(in) :: x(:)
    real(8) :: y(size(x))
    integer :: i, k
    do i = 1, size(x)
      y(i) = 0
      do k = a%first(i), a%first(i + 1) - 1
        y(i) = y(i) + a%value(k) * x(a%column(k))
      end do
    end do
  end function
end module

program sparse
  use matrices
  implicit none
  type(sparse_matrix) :: a
  real(8), allocatable :: x(:), y(:)
  real(8) :: start, growth
  integer :: n, i, k, step

  n = 20000 + command_argument_count()
  a%first = [(1 + 7 * i, i=0, n)]
  a%column = [((1 + modulo(i + k**3, n), k=-3, 3), i=1, n)]
  a%value = [(1 + mod(i, 11) / 11d0, i=1, 7 * n)]
  allocate (x(n), source=1d0)
  start = seconds()
  do step = 1, 1200
    y = a * x
    growth = norm2(y)
    x = y / growth
  end do
  print *, seconds() - start, growth
contains
  include 'timing.inc'
end program

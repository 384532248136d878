! with: polynomials.f90
program parameterised
  use polynomials
  implicit none
  type, extends(polynomial) :: piece(count)
    integer, len :: count
    type(polynomial(k, 2 * degree)) :: squares(count)
  end type
  type(polynomial(4, 3)) :: cubic, pair(2)
  type(polynomial(16, 1)) :: precise
  class(polynomial(4, :)), allocatable :: any_kind
  character(40) :: line

  if (lbound(cubic%terms, 1) /= 0 .or. size(cubic%terms) /= 4 .or. cubic%label /= 'abc') stop 1
  if (cubic%at(2.0) /= 15 .or. shared%at(2d0) /= -6 .or. kind(precise%terms) /= 16) stop 2
  cubic%label = 'x'
  if (len(cubic%label) /= 3 .or. pair%degree /= 3 .or. precise%k /= 16) stop 3
  pair = polynomial(4, 3)([1, 2, 3, 4], 'long one')
  pair(1)%terms(0) = 7
  if (pair(2)%terms(0) /= 1 .or. pair(2)%label /= 'lon') stop 4
  write (line, '(4f4.1, a)') pair(1)
  if (line /= ' 7.0 2.0 3.0 4.0lon') stop 5
  call reset(pair)
  if (any(pair(2)%terms /= 1) .or. pair(2)%degree /= 3) stop 6
  allocate (piece(4, 2, count=3) :: any_kind)
  select type (any_kind)
  type is (piece(4, *, *))
    if (size(any_kind%squares) /= 3 .or. ubound(any_kind%squares(3)%terms, 1) /= 4) stop 7
  class default
    stop 8
  end select
  any_kind = of_degree(5)
  if (any_kind%degree /= 5 .or. any_kind%label /= 'abcde') stop 9
contains
  subroutine reset(p)
    type(polynomial(4, *)), intent(out) :: p(:)
  end subroutine
  function of_degree(n) result(p)
    integer, value :: n
    type(polynomial(4, n)) :: p
    type(polynomial(4, n + 1)), allocatable :: later
    n = 0
    allocate (later)
    if (size(later%terms) /= 7) stop 10
  end function
end program

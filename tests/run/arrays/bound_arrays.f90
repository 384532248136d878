! Fortran 2023: RANK(n), arrays as bounds, and `@` subscripts.
module grids
  implicit none
  integer, parameter :: low(2) = [0, -1], high(2) = [2, 1]
  type grid
    integer :: fixed(low:high)
    integer, allocatable, rank(2) :: cells
  end type
contains
  function doubled(a) result(b)
    integer, intent(in), rank(2) :: a
    integer :: b(shape(a))
    b = 2 * a
  end function

  subroutine show_bounds(a, first)
    integer, intent(in) :: first(2)
    integer, intent(in) :: a(first:)
    integer :: halo(lbound(a) - 1:ubound(a) + 1), square(0:ubound(a))
    integer, rank(rank(a)), allocatable :: copy
    allocate(copy(lbound(a):ubound(a)), source=a)
    print '(*(i4))', lbound(halo), ubound(halo), shape(square), lbound(copy), copy(@first)
  end subroutine
end module

program bound_arrays
  use grids
  implicit none
  type(grid) :: g
  integer, target :: cube(3, 4, 2), flat(12)
  integer, pointer, rank(2) :: plane
  integer, rank(0) :: scalar
  integer :: i, at(2), none(0), single(none)

  cube = reshape([(mod(7 * i, 25), i = 1, 24)], shape(cube))
  at = [2, 3]
  scalar = cube(@at, 2)
  single = cube(1, @at - [0, 1])
  print '(*(i4))', scalar, single, cube(@maxloc(cube)), cube(@none, 3, 4, 1)
  print '(*(i4))', cube(@at:[3, 4], 1), cube(@:at:2, 2), shape(cube(2, @1:at - 1))
  cube(@[1, 1, 1]) = -1
  print '(*(i4))', (cube(@at - i, 1), i = 0, 1), cube(1, 1, 1)

  allocate(g%cells(at + 1))
  g%cells = cube(:, :, 1)
  print '(*(i4))', lbound(g%fixed), ubound(g%fixed), shape(g%cells), sum(doubled(g%cells))
  call show_bounds(g%cells, [5, 6])

  flat = [(i, i = 1, 12)]
  plane(0:at) => flat
  print '(*(i4))', lbound(plane), ubound(plane), plane(@at)
  plane(-at:) => cube(:, :, 2)
  print '(*(i4))', lbound(plane), ubound(plane)
end program

! Nested, repeated and partial initial values, and pointers among structures.
program initial_values
  implicit none
  type point
    real :: x = -0.0, y(2) = [1, 2]
    character(3) :: tag = 'p'
  end type
  type node
    type(point) :: at(2) = point(tag='default')
    type(node), pointer :: next => null()
  end type
  integer :: i, j
  integer, parameter :: table(0:2, 2) = reshape([((10 * i + j, i = 0, 2), j = 1, 2)], [3, 2])
  type(point), parameter :: corners(2) = [point(1, 3, 'a'), point(2, [4, 5], 'b')]
  character(*), parameter :: tags = corners(2)%tag // trim(corners(1)%tag)
  integer :: sevens(3000000) = 7, sparse(1000), picked(2) = table([2, 0], 2)
  type(node), target :: nodes(100)
  type(node), pointer :: walker
  data sparse(1000), (sparse(i), i = 1, 7, 3) /9, 3*4/

  if (sum(sevens) /= 21000000 .or. any(picked /= [22, 2]) .or. tags /= 'b  a') stop 1
  if (sparse(7) /= 4 .or. sparse(1000) /= 9) stop 2
  if (sign(1.0, nodes(100)%at(2)%x) /= -1 .or. nodes(1)%at(1)%tag /= 'def') stop 3
  i = 2
  if (any(corners%y(i) /= [3, 5]) .or. table(i, 1) /= 21) stop 4
  nodes(1)%next => nodes(7)
  allocate(nodes(7)%next)
  walker => nodes(1)%next%next
  if (associated(walker%next) .or. .not. associated(nodes(1)%next, nodes(7))) stop 5
  deallocate(walker)
end program

! with: shapes.f90
module rings
  use shapes
  implicit none
  type, extends(circle) :: ring
    procedure(hook), pointer, pass(self) :: visit => null()
  contains
    procedure :: area => ring_area
    procedure :: secret => other_secret
  end type
contains
  elemental real function ring_area(self)
    class(ring), intent(in) :: self
    ring_area = self%circle%area() - 1
  end function
  integer function other_secret(self)
    class(ring), intent(in) :: self
    other_secret = -self%tag
  end function
  subroutine hook(before, self, after)
    integer, intent(in) :: before, after
    class(ring), intent(inout) :: self
    self%tag = 10 * before + after
  end subroutine
end module

program bindings
  use rings
  implicit none
  class(shape), allocatable :: one, many(:)
  class(shape), pointer :: view(:)
  type(ring), target :: hoops(4)
  integer :: i

  one = make(.true.)
  if (one%area() /= 12 .or. one%twice() /= 24 .or. one%family() /= 'round') error stop 1
  if (one%scaled(2) /= 24 .or. one%scaled(factor=2.0) /= -24) error stop 2
  if (one * 3 /= 36 .or. 3 * one /= 312 .or. make(.false.) * 2 /= 20) error stop 3
  one = make(.false.)
  if (one%area() /= 10 .or. one%family() /= 'plain' .or. one%label /= 'made') error stop 4

  ! A private binding of another module is not overridden.
  if (hoops(1)%secret() /= -7 .or. hoops(1)%reveal() /= 7) error stop 5
  hoops(2)%visit => hook
  call hoops(2)%visit(1, 2)
  if (hoops(2)%tag /= 12) error stop 6
  call hoops(2)%visit(after=4, before=3)
  if (hoops(2)%tag /= 34) error stop 7

  hoops%radius = [(i, i=1, 4)]
  view(0:) => hoops(4:1:-2)
  if (any(view%area() /= [47, 11]) .or. view(1)%tag /= 34) error stop 8
  allocate (many, source=view)
  if (lbound(many, 1) /= 0 .or. any(many%area() /= [47, 11])) error stop 9
  many = many(1:0:-1)
  if (any(many%area() /= [11, 47]) .or. total(many, 2) /= 58 .or. total(hoops(::3), 2) /= 49) error stop 10
  if (rank_of(one) /= 1 .or. rank_of(hoops(1)%circle) /= 2 .or. rank_of(many(0)) /= 3) error stop 11
  select type (many)
  class is (circle)
    call grow(many)
  end select
  if (any(many%area() /= [26, 74])) error stop 12
  deallocate (one)
  if (rank_of(one) /= 0 .or. rank_of() /= 0) error stop 13
contains
  real function total(items, n)
    integer, intent(in) :: n
    class(shape), intent(in) :: items(n)
    total = last()
    total = total + items(1)%area()
  end function
  real function last()
    last = many(1)%area()
  end function
  integer function rank_of(item)
    class(shape), intent(in), optional :: item
    rank_of = 0
    if (.not. present(item)) return
    choice: select type (item)
    class default
      rank_of = 1
    class is (circle)
      rank_of = 2
      exit choice
    class is (ring)
      rank_of = 3
    end select choice
  end function
  subroutine grow(items)
    type(circle), intent(inout) :: items(2)
    items%radius = items%radius + 1
  end subroutine
end program

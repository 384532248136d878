module targets
  implicit none
  type cell
    integer :: id = 4
    real :: weight = 0.5
  end type
  type(cell), target :: cells(0:3)
  integer, target :: table(3, 4) = reshape([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], [3, 4])
  character(5), target :: word = 'hello'
  type view
    integer, pointer :: corners(:, :) => table(1:3:2, 4:1:-3)
    class(*), pointer :: anything => word
  end type
  class(cell), pointer :: all_cells(:) => cells
  real, pointer :: weights(:) => cells(1:)%weight
  character(:), pointer :: middle => word(2:4)
end module

program initial_targets
  use targets
  implicit none
  type(view) :: seen
  if (any(shape(seen%corners) /= 2) .or. any([seen%corners] /= [10, 12, 1, 3])) stop 1
  if (lbound(all_cells, 1) /= 0 .or. .not. same_type_as(all_cells, cells)) stop 2
  weights(3) = 2
  if (cells(3)%weight /= 2 .or. len(middle) /= 3 .or. middle /= 'ell') stop 3
  select type (text => seen%anything)
  type is (character(*))
    if (text /= 'hello') stop 4
  class default
    stop 5
  end select
end program

! flags: -fopenacc
! Within a region, an associate name is its selector, and assignment allocates.
program region_names
  implicit none
  type box
    integer :: tag
    integer, allocatable :: items(:)
  end type
  type(box) :: boxes(2)
  integer, allocatable :: grown(:), own(:)
  integer :: a(40), sizes(40), scalar, i

  a = 1; scalar = 5
  associate (odd => a(1::2), same => scalar)
    !$acc serial copy(a, scalar)
    odd(2) = 7
    a(1) = a(3) + 1
    same = same + odd(1)
    a(2) = scalar
    !$acc end serial
  end associate
  if (any(a(:3) /= [8, 13, 7]) .or. scalar /= 13) error stop 'associate'

  !$acc kernels
  grown = 2 * a
  !$acc end kernels
  if (size(grown) /= 40 .or. grown(2) /= 26) error stop 'allocation by kernels'

  !$acc parallel loop private(own)
  do i = 1, 40
    own = a(:i)
    sizes(i) = size(own)
  end do
  if (any(sizes /= [(i, i = 1, 40)])) error stop 'allocation of a private array'

  boxes = [box(1, [1, 2]), box(2, [3, 4])]
  !$acc data copy(boxes, boxes(1)%items, boxes(2)%items)
  !$acc serial
  boxes(1) = boxes(2)
  boxes(2)%items = 0
  !$acc end serial
  !$acc end data
  if (boxes(1)%tag /= 2 .or. any(boxes(1)%items /= [3, 4])) error stop 'structures'
end program

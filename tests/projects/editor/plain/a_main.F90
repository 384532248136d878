#define SHOW(value) print *, value
#define LIMIT ceiling_height
program main
  use shapes, only: box => square, shape, tally, twice, report, WP
  implicit none
#include "sizes.h"
  type(box) :: room
  type(tally) :: visits
  class(shape), allocatable :: any_shape
  real(WP) :: heights(cells), ceiling_height
  integer :: i
  room = box(n=4, side=2.0_WP)
  visits%n = twice(room%n)
  call room%grow(factor=2.0_WP)
  ceiling_height = 3
  any_shape = room
  !$omp parallel do shared(heights)
  rows: do i = 1, cells
    heights(i) = any_shape%area(scale=LIMIT)
    if (i > 9) cycle rows
  end do rows
  SHOW(heights)
#ifdef VERBOSE
  print *, heights
#endif
  select type (any_shape)
  type is (box)
    print *, any_shape%side
  end select
  call report(visits%n)
  call greet(1)
end program main

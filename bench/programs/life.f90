! Conway's game on integers and logicals: EOSHIFT, WHERE, COUNT, ANY and MAXLOC.
program life
  implicit none
  integer, allocatable :: cells(:, :), rows(:, :), around(:, :)
  integer :: n, i, j, generation, total
  real(8) :: start

  n = 200 + command_argument_count()
  allocate (cells(n, n))
  forall (i=1:n, j=1:n) cells(i, j) = merge(1, 0, mod(i**3 + 5 * j**3 + 7 * i * j, 101) < 35)
  total = 0
  start = seconds()
  do generation = 1, 1200
    rows = cells + eoshift(cells, 1, dim=1) + eoshift(cells, -1, dim=1)
    around = rows + eoshift(rows, 1, dim=2) + eoshift(rows, -1, dim=2) - cells
    where (around == 3)
      cells = 1
    elsewhere(around /= 2)
      cells = 0
    end where
    if (.not. any(cells == 1)) exit
    total = total + count(cells == 1) + maxloc(sum(cells, 1), 1)
  end do
  print *, seconds() - start, total
contains
  include 'timing.inc'
end program

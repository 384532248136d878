! Constant length parameters give components sizes that constant expressions can use.
program constant_lengths
  implicit none
  type line(n)
    integer, len :: n
    character(n + 1) :: text
    real :: points(0:2 * n)
  end type
  type(line(5)) :: x
  integer, parameter :: known(*) = [x%n, len(x%text), x%text%len, size(x%points), ubound(x%points)]
  print '(*(i3))', known
end program

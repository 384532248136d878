type row(n)
  integer, len :: n
  real :: cells(n)
end type
type linked(n)
  integer, len :: n
  real :: cells(n)
  real, allocatable :: more(:)
end type
class(row(:)), allocatable :: any_row
type(linked(2)) :: list
print *, storage_size(any_row)
print *, transfer(list, [0])
end

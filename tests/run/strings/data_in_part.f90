! The rest of a string that DATA gives in part is blank, unless something else initialises it.
type entry
  integer :: number
  character(4) :: name
end type
character(8) :: title, codes(3), shared
character(2) :: tail
character(4, kind=4) :: wide
type(entry) :: item
equivalence (shared(7:), tail)
data title(3:4), title(7:7) /'ab', 'c'/
data (codes(i)(i:i), i = 1, 3) /3*'x'/
data tail /'yz'/, shared(1:1) /'s'/
data wide(2:2) /4_'w'/
data item%name(4:4), item%number /'n', 5/
if (title /= '  ab  c' .or. any(codes /= ['x  ', ' x ', '  x'])) error stop 1
if (shared /= 's     yz' .or. wide /= 4_' w') error stop 2
if (item%name /= '   n' .or. item%number /= 5) error stop 3
end

! TRANSFER and STORAGE_SIZE see the components that depend on length parameters.
type row(n)
  integer, len :: n
  integer :: tag
  integer :: cells(n)
  character(2 * n) :: label
end type
type sheet(m)
  integer, len :: m
  type(row(m)) :: rows(2)
end type
type(row(2)) :: a, b, pair(2)
type(sheet(:)), allocatable :: s
integer, allocatable :: words(:)
a%tag = 9; a%cells = [1, 2]; a%label = 'abcd'
if (storage_size(a) /= 128 .or. sizeof(pair) /= 32) error stop 1
words = transfer(a, [0])
if (any(words /= [9, 1, 2, transfer('abcd', 0)])) error stop 2
a%cells = 0
b = transfer(words, b)
if (b%tag /= 9 .or. any(b%cells /= [1, 2]) .or. b%label /= 'abcd') error stop 3
pair = transfer([words, words + 1], pair)
if (any(pair(2)%cells /= [2, 3])) error stop 4
allocate (sheet(2) :: s)
s = transfer(pair, s)
if (storage_size(s) /= 256 .or. s%rows(2)%tag /= 10 .or. s%m /= 2) error stop 5
deallocate (s, words)
end

! flags: -fdo-concurrent=device
program reduced_strings
  implicit none
  character(2) :: words(4) = ['ab', 'zy', 'aa', 'mm'], last
  integer :: i, total
  last = ''
  total = 0
  do concurrent (i = 1:4) reduce(max: last) reduce(+: total)
    last = max(last, words(i))
    total = total + i
  end do
  if (last /= 'zy' .or. total /= 10) error stop
end program

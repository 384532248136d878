! flags: -fno-realloc-lhs -fcheck=bounds
! status: 2
! stderr: At line 13
! Strings and intrinsics still allocate, but an array of another shape is a mistake.
program kept_allocation
  integer, allocatable :: first(:), last(:)
  character(:), allocatable :: text
  text = 'a'
  text = 'ab,c'
  call tokenize(text, ',', first, last)
  first = last
  if (any(first /= [2, 4])) error stop 1
  first = [last, last]
end program

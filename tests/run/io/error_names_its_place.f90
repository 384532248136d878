! status: 2
! stderr: At line 10 of file
! stderr: error_names_its_place.f90 (unit = 10, file = 'numbers.txt')
! stderr: Bad integer for item 2 in list input
program error_names_its_place
  open(10, file='numbers.txt')
  write(10, *) '1 two'
  rewind 10
  print *, 'written before the error'
  read(10, *) i, j
end program

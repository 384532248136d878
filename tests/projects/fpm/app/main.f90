program main
  use squares
  implicit none
  print '(i0)', total(3)
end program

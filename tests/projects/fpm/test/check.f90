program check
  use squares
  implicit none
  if (total(1) /= 1) error stop
end program

program control
  implicit none
  integer :: i, j
  real :: x
  exit
  do i = 1, 10, 0
    cycle outer
  end do
  select case (i)
  case (1:3)
  case (2)
  case (j)
  case ('a')
  end select
  select case (x)
  end select
  associate (sum => i + j)
    sum = 0
  end associate
end program

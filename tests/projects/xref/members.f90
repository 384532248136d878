program members
  type grid
    integer :: n
  end type
  type queue
    integer :: n
  end type
  type(grid) :: a, c(2)
  type(queue) :: b
  a%n = 1
  b%n = 2
  c(1)%n = 3
end program

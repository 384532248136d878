program hello
  implicit none
  real :: a(3)
  integer :: i
  a = [(1.5 * i, i = 1, 3)]
  print *, 'sum', sum(a)
  print '(3f5.1)', a(3:1:-1)
end program

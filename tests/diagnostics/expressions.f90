program expressions
  integer :: a(3), m(2, 2)
  integer, pointer :: p
  logical :: l
  a = m
  a(1:2) = a + 1
  a(1, 1) = 1 / 0
  l = l == 1
  p => a(1)
  print *, sum(a, dim=2), matmul(m, a), ['a', 'bc']
  call fixed(a(1) + 1, extra=1)
  call fixed(2)
  do i = 1, 3
    i = 2
  end do
  go to 10
contains
  subroutine fixed(n)
    integer, intent(out) :: n
  end subroutine
end program

! The bounds in an internal procedure's interface may use a variable that the host never declares.
program implicit_host_bounds
  real :: squares(3)
  n = 3
  squares = powers(2)
  call reverse(squares)
  if (any(squares /= [9, 4, 1])) error stop
contains
  function powers(k)
    real :: powers(n)
    powers = [(i**k, i = 1, n)]
  end function

  subroutine reverse(values)
    real :: values(n)
    values = values(n:1:-1)
  end subroutine
end program

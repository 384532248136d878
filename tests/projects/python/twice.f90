real(c_double) function twice(x) bind(c)
  use iso_c_binding
  real(c_double), value :: x
  twice = 2 * x
  print '(f3.1)', x
end function

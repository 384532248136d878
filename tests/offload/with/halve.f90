real function halve(x)
  !$acc routine seq
  real, intent(in) :: x
  halve = x / 2
end function

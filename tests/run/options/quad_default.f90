! flags: -fdefault-real-16
program quad_default
  real :: third
  real(4) :: single
  third = 1.0 / 3
  if (kind(third) /= 16 .or. kind(1d0) /= 16 .or. kind(single) /= 4) error stop 1
  if (abs(sqrt(third)**2 - third) > 1e-32) error stop 2
end program

! Formats that ask for far more digits than any number has.
program many_digits
  implicit none
  character(20010) :: line
  real(16) :: least

  write (line, '(f8.25670000)') 1.25d0
  if (line /= '********') error stop 1
  write (line, '(es8.25670000)') 1d300
  if (line /= '********') error stop 2
  write (line, '(-25670000p,f8.2,ru,f8.2)') 1.25d0, 1.25d0
  if (line /= '    0.00    0.01') error stop 3
  write (line, '(es20006.20000)') 1.25d0
  if (line /= '1.25'//repeat('0', 19998)//'E+00') error stop 4

  ! The least number has the longest expansion, which ends in the last digits of 5**16494.
  least = nearest(0.0_16, 1.0_16)
  write (line, '(ru,f20002.20000)') least
  if (line(2 + 16492:) /= '625'//repeat('0', 20000 - 16494)) error stop 5
end program

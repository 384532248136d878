! Included among the contained procedures of each program.
real(8) function seconds()
  integer(8) :: ticks, rate
  call system_clock(ticks, rate)
  seconds = real(ticks, 8) / rate
end function

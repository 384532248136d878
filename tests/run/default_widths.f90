! flags: -fdec-format-defaults
character(60) :: line
integer :: count
real(8) :: value
write (line, '(i, i, f)') 12_2, -34, 1.5
if (line /= '     12         -34      1.5000000') error stop 1
write (line, '(e, g, g)') 0.25d0, 7, 'ab'
if (line /= '   0.2500000000000000E+00           7ab') error stop 2
line = '          42                     2.75'
read (line, '(i, f)') count, value
if (count /= 42 .or. value /= 2.75d0) error stop 3
end

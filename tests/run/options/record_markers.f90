! flags: -frecord-marker=8 -fmax-subrecord-length=8 -fconvert=big-endian
program record_markers
  integer(8) :: markers(4)
  integer :: values(3)
  open (10, file='data', form='unformatted')
  write (10) 1, 2, 3
  backspace (10)
  read (10) values
  if (any(values /= [1, 2, 3])) error stop 1
  close (10)
  open (10, file='data', access='stream')
  read (10) markers(1), values(1:2), markers(2:3), values(3), markers(4)
  if (any(markers /= [-8, 8, 4, -4])) error stop 2
end program

! flags: -fconvert=big-endian
! The bytes of unformatted files, direct and stream access, positioning and INQUIRE.
program files
  use iso_fortran_env, only: iostat_end
  implicit none
  integer :: words(7), i, status, length, next, bytes
  real :: x
  character(12) :: text, access
  character(80) :: message
  logical :: exists

  open(10, file='records', form='unformatted', convert='native')
  write(10) 1, 2, 3
  write(10)
  write(10) 4
  backspace 10
  endfile 10
  close(10)
  open(10, file='records', access='stream', convert='little_endian')
  read(10) words
  inquire(10, size=bytes, pos=next, access=access)
  if (any(words /= [12, 1, 2, 3, 12, 0, 0]) .or. bytes /= 28 .or. next /= 29 .or. access /= 'STREAM') stop 1
  close(10, status='delete')

  ! The first transfer decides the form of a file that ENDFILE made.
  endfile 11
  rewind 11
  read(11, iostat=status) i
  if (status /= iostat_end) stop 2
  rewind 11
  write(11) 258_2, (1.0, 0.0)
  rewind 11
  read(11, iostat=status) words
  if (status <= 0) stop 3
  close(11)
  open(11, file='fort.11', access='stream')
  read(11) text(:8)
  if (any([(ichar(text(i:i)), i = 1, 8)] /= [0, 0, 0, 10, 1, 2, 63, 128])) stop 4
  close(11, status='delete')

  inquire(iolength=length) x, words(:2)
  open(12, status='scratch', access='direct', recl=length)
  write(12, rec=3) 1.5, 8, 9
  write(12, rec=1) 2.5
  read(12, rec=3) x, i
  inquire(12, nextrec=next)
  if (x /= 1.5 .or. i /= 8 .or. next /= 4) stop 5
  write(12, rec=2, iostat=status) words
  if (status <= 0) stop 6
  open(13, status='scratch', access='direct', form='formatted', recl=4)
  write(13, '(i2)', rec=2) 1, 2
  read(13, '(a)', rec=3) text
  if (text /= ' 2') stop 7

  open(14, file='log')
  write(14, '(a)', advance='no') 'one'
  write(14, '(t2,a)') 'two'
  close(14)
  open(14, file='log', position='append')
  write(14, '(a)') 'three'
  backspace 14
  backspace 14
  read(14, '(a)') text
  if (text /= 'one two') stop 8
  close(14, status='delete')
  inquire(file='log', exist=exists)
  open(14, file='log', status='old', iostat=status, iomsg=message)
  if (exists .or. status == 0 .or. message /= "Cannot open file 'log': No such file or directory") stop 9
end program

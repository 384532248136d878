! Fortran 2023's AT, LZ, LZP and LZS, and LEADING_ZERO=.
program trimming_and_zeros
  implicit none
  character(8) :: words(3) = [character(8) :: ' two', '', 'a b']
  character(20) :: mode, line, format
  integer :: unit, status

  print '(*("<", at, ">", :))', words, 4_'wide  '
  format = '(at5, a, lz2)'
  print format, 'ab', 'c', .true., 10
  read(words(1), '(at)', iostat=status) line
  print '(l1)', status > 0

  print '(lzp, f0.2, 1x, f3.2, 1x, e9.2, lzs, f6.2, e10.2, g11.2, f4.0, lz, f6.2, 1x, f0.2)', &
    0.5, 0.5, 0.5, -0.5, 0.5, 0.5, 0.0, 0.5, 0.5
  open(newunit=unit, status='scratch', leading_zero='suppress')
  inquire(unit, leading_zero=mode)
  write(unit, '(f5.1)') 0.5
  write(unit, '(f5.1)', leading_zero='print') 0.5
  write(unit, *) 0.5
  rewind(unit)
  do
    read(unit, '(a)', iostat=status) line
    if (status /= 0) exit
    print '(at)', line
  end do
  print '(at)', mode
  inquire(6, leading_zero=mode)
  print '(at)', mode
end program

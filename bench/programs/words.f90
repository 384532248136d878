! Splits lines into words and counts them: TRIM, ADJUSTL, INDEX, SCAN, // and comparisons.
program words
  implicit none
  character(*), parameter :: stems(6) = [character(8) :: 'flux', 'grid', 'density', 'step', 'mass', 'time']
  character(256) :: line
  character(32) :: word, seen(64)
  character(:), allocatable :: report
  integer :: counts(64), known, round, i, last, total
  real(8) :: start

  known = 0
  counts = 0
  total = 0
  start = seconds()
  do round = 1, 60000
    call count_line()
  end do
  print *, seconds() - start, total + maxval(counts)
contains
  subroutine count_line()
    line = ''
    do i = 1, 8
      line = trim(line)//'  '//trim(stems(1 + mod(round + i * i, 6)))//achar(97 + mod(round * i, 5))//','
    end do
    report = ''
    do while (len_trim(line) > 0)
      line = adjustl(line)
      last = scan(line, ' ,;')
      word = line(:last - 1)
      line = line(last + 1:)
      do i = 1, known
        if (seen(i) == word) exit
      end do
      known = max(known, i)
      seen(i) = word
      counts(i) = counts(i) + 1
      report = report//trim(word)//' '
    end do
    total = total + index(report, 'mass')
  end subroutine

  include 'timing.inc'
end program

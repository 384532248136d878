! List-directed and namelist output. The expected text is also what gfortran 16 prints.
module settings
  integer :: original = 4
end module

program list_output
  use settings, renamed => original
  implicit none
  type point
    real :: x(2) = 2.5
    character(3) :: tag = 'a"b'
  end type
  type(point) :: points(0:1)
  integer :: i, counts(14) = [(i, i = 1, 11), 0, 0, 0]
  real(8) :: d(5) = [0d0, .1d0, 1d16, 1d17, -1d-300]
  complex :: z(3) = [(1., -1.), (1., -1.), (1e20, 1e-20)]
  logical :: flags(3) = [.true., .false., .false.]
  character(4) :: words(6) = ['a''b ', 'c   ', 'd   ', 'e   ', 'f   ', 'g   ']
  character(60) :: line, lines(3)
  namelist /all/ renamed, counts, d, z, flags, words, points
  namelist /some/ words, d
  namelist /one/ renamed

  print *, 1_1, 2_2, 3, 4_8, 5_16, flags
  print *, 0., -0., .1, 123456789., 1e9, tiny(1.), d, 1e100_16
  print *, z, (1d-20, 3d20), points
  print *, '', 1, 'a', 'b', .true., 'c'
  write(*, *, delim='quote', decimal='comma', sign='plus') points(0), z(1)
  write(*, all)
  write(*, some, delim='none')
  write(line, one)
  write(lines, one)
  print '(3a)', '[', trim(line), ']', ('[', trim(lines(i)), ']', i = 1, 3)
end program

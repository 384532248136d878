! A long record of an internal file is taken in parts. Each kind of value is slid across the ends
! of the first two parts, and must read the same everywhere.
program long_internal_file
  implicit none
  character(*), parameter :: values = "2*12345,'it''s, so' , (1.5, -2.5),,.true. word/ 9"
  character(:), allocatable :: text
  character(:, kind=4), allocatable :: wide
  character(3000) :: long, records(2)
  character(12) :: quoted, bare
  integer :: boundary, lead, pair(2), skipped, last, status
  complex :: z
  real :: x
  logical :: flag
  namelist /group/ pair, quoted

  do boundary = 1024, 2048, 1024
    do lead = boundary - len(values) - 2, boundary + 2
      text = repeat(' ', lead) // values // repeat(' ', 3000)
      call reset
      read (text, *) pair, quoted, z, skipped, flag, bare, last
      call check(1)
      wide = text(3 * boundary / 4:)
      call reset
      read (wide, *) pair, quoted, z, skipped, flag, bare, last
      call check(2)

      text = repeat(' ', lead) // '1,25;17 ' // repeat(' ', 3000)
      read (text, *, decimal='comma') x, last
      if (x /= 1.25 .or. last /= 17) error stop 3
      text = repeat(' ', lead) // '(1,2)x' // repeat(' ', 3000)
      read (text, *, iostat=status) z
      if (status <= 0) error stop 4

      text = repeat('x', lead) // '123456abcdefghijkl' // repeat('7', 3000)
      read (text, '(' // decimal(lead) // 'x, i6, a, t4000, i2)') last, bare, skipped
      if (last /= 123456 .or. bare /= 'abcdefghijkl') error stop 5
      if (lead > 1000 .and. skipped /= 77) error stop 6

      text = repeat(' ', lead) // "&group pair = 4, 5, quoted = 'a b' /"
      call reset
      read (text, nml=group)
      if (any(pair /= [4, 5]) .or. quoted /= 'a b') error stop 7
    end do
  end do

  text = '"' // repeat('ab ', 900) // '" 5'
  read (text, *) long, last
  if (long /= repeat('ab ', 900) .or. last /= 5) error stop 8
  records = [character(3000) :: '1', repeat(' ', 2999) // '2']
  read (records, *) pair
  if (any(pair /= [1, 2])) error stop 9
  read (records, *, iostat=status) pair, last
  if (.not. is_iostat_end(status)) error stop 10
contains
  subroutine reset
    pair = 0; quoted = ''; z = 0; skipped = -1; flag = .false.; bare = ''; last = -1
  end subroutine

  subroutine check(code)
    integer, intent(in) :: code
    if (any(pair /= 12345) .or. quoted /= "it's, so" .or. z /= (1.5, -2.5)) error stop code
    if (skipped /= -1 .or. .not. flag .or. bare /= 'word' .or. last /= -1) error stop code
  end subroutine

  character(4) function decimal(n)
    integer, intent(in) :: n
    write (decimal, '(i4)') n
  end function
end program

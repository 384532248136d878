! Lengths that are assumed, computed and deferred.
program operations
  implicit none
  character(:), allocatable :: s, list(:)
  character(6) :: fixed
  character(2, 4) :: wide
  integer :: i

  fixed = 'abcdef'
  fixed(2:) = fixed(:3) // fixed(6:)
  if (fixed /= 'aabcf' .or. fixed(4:2) /= '' .or. .not. 'a' < 'a!') stop 1
  s = ''
  do i = 1, 3
    s = achar(48 + i) // s // s
  end do
  if (s /= '3211211' .or. len(s) /= 7) stop 2
  s = s(3:4)
  if (len(s) /= 2 .or. doubled(doubled(s)) /= '11111111') stop 3
  list = [character(len(s) + 1) :: 'long', s, ' x']
  list = list(3:1:-1) // '|'
  if (len(list) /= 4 .or. any(list /= [' x |', '11 |', 'lon|'])) stop 4
  if (any(adjustl(list) /= ['x | ', '11 |', 'lon|']) .or. any(index(list, ' ', .true.) /= [3, 3, 0])) stop 5
  if (scan(fixed, 'cb') /= 3 .or. verify(fixed, 'f ', .true.) /= 4 .or. adjustr(fixed) /= ' aabcf') stop 6
  if (size(square(3)) /= 3 .or. any(square(2) /= '##')) stop 7
  wide = char(8364, 4) // 4_'x'
  if (ichar(wide(1:1)) /= 8364 .or. len_trim(wide) /= 2) stop 8
  select case (trim(list(3)))
  case (:'l', 'm':)
    stop 9
  case ('lon|  ')
  case default
    stop 10
  end select
contains
  function doubled(text)
    character(*), intent(in) :: text
    character(2 * len(text)) :: doubled
    doubled = repeat(text, 2)
  end function

  function square(n) result(rows)
    integer, intent(in) :: n
    character(n) :: rows
    dimension rows(len(rows))
    rows = repeat('#', n)
  end function
end program

! Strings are searched eight bytes at a time: every length, and every place of a difference.
program strings
  implicit none
  character(21) :: a, b
  character(21, 4) :: wide
  integer :: n, at

  do n = 0, 20
    a = ''
    if (len_trim(a(2:n + 1)) /= 0 .or. a(:n) /= '') error stop 1
    do at = 1, n
      a = ''
      a(at + 1:at + 1) = char(200)
      b = ''
      b(at:at) = 'x'
      wide = b
      if (len_trim(a(2:n + 1)) /= at .or. len_trim(wide(:n)) /= at) error stop 2
      if (adjustl(b(:n)) /= 'x' .or. adjustl(wide(:n)) /= 4_'x') error stop 3
      if (.not. (a(2:n + 1) > b(:n) .and. b(:at - 1) < b .and. b > b(:at - 1))) error stop 4
      if (b(:at) /= b .or. wide /= wide(:n) .or. wide(:at - 1) >= wide) error stop 5
      b(at:at) = achar(9)
      if (b(:n) >= '') error stop 6
    end do
  end do
end program

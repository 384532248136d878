! warns: on request
! flags: -Wall -Wextra -Wconversion-extra
subroutine careless(a, n, ignored, result)
  implicit none
  integer, intent(in) :: n, ignored
  real(8), intent(in) :: a(n)
  real(8), intent(out) :: result
  real(8) :: total, never_set
  real :: single
  integer :: i, spare
  character(3) :: code
  do i = 1, n
    total = total + a(i)
  end do
  result = 2 * never_set
  single = total
  i = single
  total = 0.1
  code = 'four'
  if (total == 1 / 2) print *, code, i, nothing()
contains
  real function nothing()
  end function
  subroutine forgotten()
  end subroutine
end subroutine

! Nothing here draws a warning.
subroutine careful(a, sized, n)
  implicit none
  integer, intent(in) :: n, sized(4)
  real(8), intent(inout) :: a(n)
  real(8) :: previous, given, late
  real :: single
  integer :: i, k
  do i = 1, n
    if (i > 1) a(i) = previous
    previous = a(i)
  end do
  call supply(given)
  single = real(given) + size(sized) + 4 / 2
  k = int(single)
  go to 20
10 print *, late, (i, i = 1, k)
  return
20 late = 0.5
  go to 10
end subroutine

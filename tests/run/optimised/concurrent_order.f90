! Whatever the header's order, the innermost loop is the one that walks through memory. The order
! shows in numbered tickets, from a function that only claims to be pure.
integer function draw_ticket(unused) bind(c)
  integer, value :: unused
  integer, volatile :: count = 0
  count = count + 1
  draw_ticket = count
end function

program concurrent_order
  implicit none
  interface
    pure integer function ticket(unused) bind(c, name="draw_ticket")
      integer, value :: unused
    end function
  end interface
  type plane
    integer :: row(3)
  end type
  type(plane) :: planes(4)
  integer :: a(2, 3, 4), flat(24), zeros(4), i, j, k, at

  do concurrent (k = 1:4, j = 1:3, i = 1:2)
    a(i, j, k) = ticket(i + j + k)
  end do
  call check(reshape(a, [24]), 1)

  ! Small arrays of coefficients have no say.
  zeros = 0
  do concurrent (j = 1:3, k = 1:4, i = 1:2)
    a(i, j, k) = ticket(i + j + k) + zeros(k) + zeros(j) * zeros(k)
  end do
  call check(reshape(a, [24]), 2)

  do concurrent (k = 1:4, i = 1:2, j = 1:3)
    at = i + 2 * (j - 1 + 3 * (k - 1))
    flat(at) = ticket(at)
  end do
  call check(flat, 3)

  do concurrent (k = 1:4, j = 1:3)
    planes(k)%row(j) = ticket(j + k)
  end do
  call check([(planes(k)%row, k = 1, 4)], 4)
contains
  subroutine check(tickets, code)
    integer, intent(in) :: tickets(:), code
    if (any(tickets(2:) /= tickets(:size(tickets) - 1) + 1)) error stop code
  end subroutine
end program

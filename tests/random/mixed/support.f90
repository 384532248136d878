! What every random program uses. No value that it stores exceeds 99 in size.
module support
  implicit none
  type point
    integer(1) :: pad = 0
    integer :: n
    real(8) :: x
  end type
  type record
    integer :: v(6)
    character(5) :: tag
    integer, allocatable :: w(:)
  end type
  integer :: state
contains
  function drawn(n)
    integer, intent(in) :: n
    integer :: drawn(n), i
    do i = 1, n
      state = mod(state * 75 + 74, 65537)
      drawn(i) = mod(state, 39) - 19
    end do
  end function

  elemental integer function folded(a, b)
    integer, intent(in) :: a, b
    folded = mod(3 * mod(a, 50) - mod(b, 7), 100)
  end function

  pure function sums(a)
    integer, intent(in) :: a(:)
    integer :: sums(size(a)), i
    do i = 1, size(a)
      sums(i) = mod(sum(mod(a(:i), 100)), 100)
    end do
  end function

  subroutine by_shape(a, k)
    integer :: a(0:)
    integer, value :: k
    a = mod(a(ubound(a, 1):0:-1) + mod(k, 100), 100)
  end subroutine

  subroutine by_size(a, n)
    integer :: n, a(n)
    a(2:) = mod(a(2:) + a(:n - 1), 100)
  end subroutine

  pure function doubled(text)
    character(*), intent(in) :: text
    character(2 * len(text)) :: doubled
    doubled = text // text
  end function

  subroutine show(name, values)
    character(*), intent(in) :: name
    integer, intent(in) :: values(:)
    print '(a, *(1x, i0))', name, values
  end subroutine
end module

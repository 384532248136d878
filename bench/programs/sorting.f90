! Integers and branches: a recursive merge sort, then binary searches.
module ordering
  implicit none
contains
  recursive subroutine sort(a)
    integer, intent(inout) :: a(:)
    integer :: left(size(a) / 2), i, j, k
    if (size(a) < 2) return
    left = a(:size(left))
    call sort(left)
    call sort(a(size(left) + 1:))
    i = 1
    j = size(left) + 1
    do k = 1, size(a)
      if (i > size(left)) exit
      if (j <= size(a)) then
        if (a(j) < left(i)) then
          a(k) = a(j)
          j = j + 1
          cycle
        end if
      end if
      a(k) = left(i)
      i = i + 1
    end do
  end subroutine

  pure integer function position(a, key) result(low)
    integer, intent(in) :: a(:), key
    integer :: high, middle
    low = 1
    high = size(a)
    do while (low < high)
      middle = (low + high) / 2
      if (a(middle) < key) then
        low = middle + 1
      else
        high = middle
      end if
    end do
  end function
end module

program sorting
  use ordering
  implicit none
  integer, allocatable :: keys(:), sorted(:)
  integer(8) :: state, total
  integer :: i, round
  real(8) :: start

  allocate (keys(100000))
  state = 1
  total = 0
  start = seconds()
  do round = 1, 10
    do i = 1, size(keys)
      state = mod(state * 48271, 2147483647_8)
      keys(i) = int(state)
    end do
    sorted = keys
    call sort(sorted)
    do i = 1, size(keys), 2
      total = total + position(sorted, keys(i))
    end do
  end do
  print *, seconds() - start, total
contains
  include 'timing.inc'
end program

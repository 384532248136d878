! Nests whose outer iterations may run side by side, and others that look alike but may not.
! Whole numbers keep the arithmetic exact. Each nest runs twice, once on volatile data, which
! keeps its order.
program outer_loops
  implicit none
  integer, parameter :: sizes(*) = [0, 1, 3, 9, 10, 13, 37]
  integer :: i, j

  do i = 1, size(sizes)
    do j = 1, size(sizes)
      call compare(sizes(i), sizes(j))
    end do
  end do
  call compare(1030, 11)
  call compare(11, 520)
contains
  subroutine compare(m, n)
    integer, intent(in) :: m, n
    real(8) :: a(0:m + 1, 0:n + 1), b(0:m + 1, 0:n + 1), x(m), y(m)
    integer :: i, j, nest
    do nest = 1, 12
      a = reshape([((mod(3 * i + 5 * j * j, 7) - 3, i=0, m + 1), j=0, n + 1)], shape(a))
      b = a
      x = 1
      y = 1
      call free(nest, m, n, a, x)
      call ordered(nest, m, n, b, y)
      if (any(a /= b) .or. any(x /= y)) then
        print *, 'nest', nest, 'differs at', m, n
        error stop
      end if
    end do
  end subroutine

  subroutine free(nest, m, n, a, x)
    integer, intent(in) :: nest, m, n
    real(8), intent(inout) :: a(0:m + 1, 0:n + 1), x(m)
    include 'outer_loops.inc'
  end subroutine

  subroutine ordered(nest, m, n, a, x)
    integer, intent(in) :: nest, m, n
    real(8), volatile :: a(0:m + 1, 0:n + 1), x(m)
    include 'outer_loops.inc'
  end subroutine
end program

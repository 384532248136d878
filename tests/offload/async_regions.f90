! flags: -fopenacc
! totals: 300 launches, 2 waits
! Whatever scalars, bounds and reductions a queued construct has, the host does not wait for it.
module settings
  implicit none
  integer :: points = 50, increment = 2
  !$acc declare copyin(points, increment)
  type field
    integer :: rows, columns
    integer, allocatable :: values(:, :)
  end type
end module

program async_regions
  use settings
  implicit none
  type(field) :: f
  integer :: a(50), total, step, i, j

  a = 0; total = 0; f = field(3, 4, reshape([(0, i = 1, 12)], [3, 4]))
  !$acc enter data copyin(a, total, f, f%values) async(1)
  do step = 1, 50
    !$acc parallel loop async(1)
    do i = 1, points
      a(i) = a(i) + increment
    end do
    !$acc parallel loop collapse(2) async(1)
    do j = 1, f%columns
      do i = 1, f%rows
        f%values(i, j) = f%values(i, j) + i
      end do
    end do
    !$acc parallel loop reduction(+:total) async(1)
    do i = 1, 50
      total = total + a(i)
    end do
    !$acc kernels async(1)
    do i = 2, 50
      a(i) = max(a(i), a(i - 1))
    end do
    !$acc end kernels
    !$acc serial present(total) async(1)
    if (a(1) > 0) total = total + 1
    !$acc end serial
  end do
  !$acc exit data copyout(a, total, f%values) async(1)
  !$acc wait
  if (any(a /= 100) .or. total /= 127550 .or. any(f%values(:, 4) /= [50, 100, 150])) error stop
end program

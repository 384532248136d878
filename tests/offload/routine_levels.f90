! flags: -fopenacc
! totals: 3 launches, 0 mallocs
! A routine's loops get the gangs, workers and lanes that it names, and these share its variables.
module levels
  implicit none
contains
  subroutine reverse(n, x, total)
    !$acc routine vector
    integer, intent(in) :: n
    integer :: x(n), total, work(n), i
    !$acc loop vector
    do i = 1, n
      work(i) = x(i)
    end do
    total = 0
    !$acc loop vector reduction(+:total)
    do i = 1, n
      x(i) = work(n + 1 - i)
      total = total + work(i)
    end do
  end subroutine

  subroutine each_column(x, totals)
    !$acc routine worker
    integer :: x(:, :), totals(:), j
    !$acc loop worker
    do j = 1, size(x, 2)
      call reverse(size(x, 1), x(:, j), totals(j))
    end do
  end subroutine

  subroutine each_plane(x, totals)
    !$acc routine gang
    integer :: x(:, :, :), totals(:, :), k
    !$acc loop gang
    do k = 1, size(x, 3)
      call each_column(x(:, :, k), totals(:, k))
    end do
  end subroutine
end module

program routine_levels
  use levels
  implicit none
  integer :: a(100, 3, 5), first(100, 3, 5), totals(3, 5), i, j, k

  first = reshape([(i, i = 1, size(a))], shape(a)); a = first
  !$acc parallel loop gang collapse(2)
  do k = 1, 5
    do j = 1, 3
      call reverse(100, a(:, j, k), totals(j, k))
    end do
  end do
  if (any(a /= first(100:1:-1, :, :)) .or. any(totals /= sum(a, 1))) error stop 'vector'

  totals = 0
  !$acc parallel loop gang
  do k = 1, 5
    call each_column(a(:, :, k), totals(:, k))
  end do
  if (any(a /= first) .or. any(totals /= sum(a, 1))) error stop 'worker'

  totals = 0
  !$acc parallel num_gangs(3)
  call each_plane(a, totals)
  !$acc end parallel
  if (any(a /= first(100:1:-1, :, :)) .or. any(totals /= sum(a, 1))) error stop 'gang'
end program

! flags: -fdo-concurrent=device
! Variables of unspecified locality give the standard's answer, during the loop and after it.
module scratch
  implicit none
  integer :: carried, column(4)
  integer, allocatable :: grown(:)
contains
  pure integer function twice_carried()
    twice_carried = 2 * carried
  end function

  pure subroutine fill(work, first)
    integer, intent(out) :: work(3)
    integer, intent(in) :: first
    work = [first, first + 1, first + 2]
  end subroutine

  pure subroutine through_work(work, i, r)
    integer, intent(inout) :: work(:)
    integer, intent(in) :: i
    integer, intent(out) :: r
    work = i
    r = sum(work)
  end subroutine
end module

program concurrent_locality
  use scratch
  implicit none
  integer, parameter :: n = 200
  integer :: ramp(n), r(n), i
  ramp = [(i, i = 1, n)]
  call scalars(ramp, r)
  call work_arrays(ramp, r, 4)
  call other_names(ramp, r)
  call results_read_back(ramp, 10, 20)
contains
  subroutine scalars(ramp, r)
    integer :: ramp(n), r(n), i, j, t, found, once, total
    character(4) :: word
    found = -1
    once = -1
    do concurrent (i = 1:n)
      if (ramp(i) == 77) found = i
      if (i /= 50) cycle
      once = 3 * i
      r(1) = once
    end do
    if (found /= 77 .or. once /= 150 .or. r(1) /= 150) error stop 1

    do concurrent (i = 1:n, ramp(i) < 0)
      found = i
    end do
    if (found /= 77) error stop 2

    do concurrent (i = 9:8:-2, j = 4:4)
      t = i * j
      word = 'once'
      r(i) = t + len_trim(word)
    end do
    if (t /= 36 .or. word /= 'once' .or. r(9) /= 40) error stop 3

    ! A module's variable may be read by anyone afterwards.
    do concurrent (i = 1:n)
      carried = i
      r(i) = carried + 1
    end do
    if (any(r /= ramp + 1)) error stop 4

    ! Not valid without REDUCE, but common.
    total = 0
    do concurrent (i = 1:n)
      total = total + ramp(i)
    end do
    if (total /= n * (n + 1) / 2) error stop 5

    ! The limits are evaluated first.
    r(1) = n
    do concurrent (i = 1:r(1))
      r(i) = -i
    end do
    if (any(r /= -ramp)) error stop 6
  end subroutine

  subroutine work_arrays(ramp, r, m)
    integer :: ramp(n), r(n), m, i, k, step, pair(2), triple(3), sums(0:m), lent(m), large(1000)
    type point
      integer :: x, y
    end type
    type(point) :: p
    do concurrent (i = 1:n)
      pair(mod(i, 2) + 1) = i
      r(i) = 2 * pair(mod(i, 2) + 1)
    end do
    if (any(r /= 2 * ramp)) error stop 11

    ! One element is set outside, and the loop is met again.
    sums(0) = 1000
    do step = 1, 2
      do concurrent (i = 1:n)
        do k = 1, m
          sums(k) = sums(k - 1) + i
        end do
        r(i) = sums(m)
      end do
      if (any(r /= 1000 + m * ramp)) error stop 12
    end do

    do concurrent (i = 1:n)
      call fill(triple, i)
      p%x = triple(1)
      p%y = triple(3)
      column(:) = p%x + p%y
      r(i) = sum(column)
    end do
    if (any(r /= 8 * ramp + 8)) error stop 13

    do concurrent (i = 1:n)
      call through_work(lent, i, r(i))
    end do
    if (any(r /= m * ramp)) error stop 14

    do concurrent (i = 1:n)
      large(mod(i, 3) + 1) = i
      r(i) = large(mod(i, 3) + 1) - 1
    end do
    if (any(r /= ramp - 1)) error stop 15

    allocate (grown(3))
    do concurrent (i = 1:n)
      grown(:) = i
      r(i) = sum(grown)
    end do
    if (any(r /= 3 * ramp)) error stop 16

    do concurrent (i = 1:n)
      allocate_each: block
        integer :: own(2)
        own = i
        if (i > 100) then
          r(i) = own(1)
          exit allocate_each
        end if
        r(i) = own(2)
      end block allocate_each
    end do
    if (any(r /= ramp)) error stop 17
  end subroutine

  subroutine other_names(ramp, r)
    integer :: ramp(n), r(n), i, work(2), first(2), second(2)
    integer, target :: table(3, n), spare(2)
    integer, pointer :: view(:)
    equivalence (first, second)
    do concurrent (i = 1:n)
      carried = i
      r(i) = twice_carried()
    end do
    if (any(r /= 2 * ramp)) error stop 21

    do concurrent (i = 1:n)
      view => table(:, i)
      view = i
      r(i) = sum(view)
    end do
    if (any(r /= 3 * ramp) .or. any(table(2, :) /= ramp)) error stop 22

    view => spare
    do concurrent (i = 1:n)
      spare = i
      r(i) = sum(view)
    end do
    if (any(r /= 2 * ramp)) error stop 23

    do concurrent (i = 1:n)
      associate (alias => work)
        alias = -i
        r(i) = work(2)
      end associate
    end do
    if (any(r /= -ramp)) error stop 24

    do concurrent (i = 1:n)
      first = i
      r(i) = second(2)
    end do
    if (any(r /= ramp)) error stop 25
  end subroutine

  subroutine results_read_back(ramp, rows, columns)
    integer :: ramp(n), rows, columns, flat(n), doubled(n), halo(0:n), i, j, at
    do concurrent (j = 1:columns, i = 1:rows)
      at = i + rows * (j - 1)
      flat(at) = at
      doubled(at) = 2 * flat(at)
    end do
    if (any(doubled /= 2 * ramp)) error stop 31

    ! Neighbours write the same element, each before reading it.
    do concurrent (i = 1:n)
      halo(i - 1) = i
      halo(i) = i
      flat(i) = halo(i - 1) + halo(i)
    end do
    if (any(flat /= 2 * ramp)) error stop 32
  end subroutine
end program

! flags: -fopenacc -fdo-concurrent=device
! Data that directives keep on the device is the data that a loop uses, wherever the loop runs.
program concurrent_resident
  implicit none
  type row
    integer, allocatable :: cells(:)
    integer, pointer :: view(:) => null()
  end type
  type(row) :: rows(2)
  integer, target :: a(4)
  integer :: i, j
  character(1) :: digits(4)

  a = 0
  rows = row([0, 0, 0, 0])
  rows(1)%view => a(1:2)
  rows(2)%view => a(3:4)
  !$acc data copy(a, rows, rows(1)%cells, rows(2)%cells)
  do concurrent (i = 1:4)
    a(i) = i
    rows(2)%cells(i) = i
  end do
  do concurrent (i = 1:4)
    write (digits(i), '(i1)') a(i)
    a(i) = 2 * a(i)
    rows(1)%cells(i) = -rows(2)%cells(i)
  end do
  call add_one(a)
  do concurrent (j = 1:2, i = 1:last(a))
    rows(j)%cells(i) = rows(j)%cells(i) + a(i)
  end do
  call in_kernel(a)
  do concurrent (j = 1:2)
    rows(j)%view(2) = -rows(j)%view(2)
  end do
  !$acc end data
  if (any(digits /= ['1', '2', '3', '4']) .or. any(a /= [4, -6, 8, -10])) error stop 1
  if (any(rows(1)%cells /= [2, 3, 4, 5]) .or. any(rows(2)%cells /= [4, 7, 10, 13])) error stop 2
contains
  pure integer function last(x)
    integer, intent(in) :: x(4)
    last = x(4) - 5
  end function

  subroutine add_one(x)
    integer :: x(*), i
    do concurrent (i = 1:4)
      x(i) = x(i) + 1
    end do
  end subroutine

  subroutine in_kernel(x)
    integer :: x(4), i
    !$acc parallel loop
    do i = 1, 3, 2
      call add_to_pair(x(i:i + 1))
    end do
  end subroutine

  subroutine add_to_pair(x)
    integer :: x(2), i
    do concurrent (i = 1:2)
      x(i) = x(i) + 1
    end do
  end subroutine
end program

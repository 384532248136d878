! flags: -fdo-concurrent=device
! Pointers may give several iterations the same work space, which each writes before it reads it.
program concurrent_pointers
  implicit none
  integer, parameter :: n = 20000
  type views
    integer, pointer :: first(:), second(:)
  end type
  integer, target :: store(2 * n)
  integer :: place(n), result(n), i
  type(views) :: both

  place = [(mod(i, 3) + 1, i = 1, n)]
  call scatter_and_read(store(:n), store(:n))
  if (any(result /= [(i, i = 1, n)])) error stop 1
  store = 7
  call scatter_and_read(store(:n), store(n + 1:))
  if (any(result /= 7)) error stop 2

  both = views(store(:n), store(2:n + 1))
  call write_both(1)
  both = views(store(:n), store(n:1:-1))
  call write_both(2)
  both = views(store(:n), store(n + 1:))
  call write_both(3)
  if (any(store(n + 1:) /= -result)) error stop 3
contains
  subroutine scatter_and_read(written, seen)
    integer, pointer, intent(in) :: written(:), seen(:)
    do concurrent (i = 1:n)
      written(place(i)) = i
      result(i) = seen(place(i))
    end do
  end subroutine

  subroutine write_both(trial)
    integer, intent(in) :: trial
    do concurrent (i = 1:n)
      both%first(i) = i
      both%second(i) = -i
      result(i) = abs(both%first(i))
    end do
    if (any(result /= [(i, i = 1, n)])) error stop 10 + trial
  end subroutine
end program

! An assignment in a FORALL allocates its variable anew, even when iterations read one another's.
program forall_reallocation
  implicit none
  type box
    integer, allocatable :: a(:)
  end type
  type item
    integer, allocatable :: a(:), n
    character(:), allocatable :: s, list(:)
    character(3), allocatable :: fixed(:)
    type(box), allocatable :: inner
  end type
  call check()
contains
  subroutine check()
    type(item) :: w(2)
    integer, allocatable :: grown(:)
    integer :: i

    allocate (w(1)%a(0:0), source=1)
    w(2)%a = [2, 3, 4]
    forall (i = 1:2) w(i)%a = w(3 - i)%a
    if (size(w(1)%a) /= 3 .or. size(w(2)%a) /= 1 .or. lbound(w(2)%a, 1) /= 0) error stop 1
    if (any(w(1)%a /= [2, 3, 4]) .or. any(w(2)%a /= 1)) error stop 2

    w(1)%s = 'a'
    w(2)%s = 'bcd'
    forall (i = 1:2) w(i)%s = w(3 - i)%s // '!'
    if (w(1)%s /= 'bcd!' .or. w(2)%s /= 'a!' .or. len(w(2)%s) /= 2) error stop 3

    forall (i = 1:2)
      w(i)%n = len(w(3 - i)%s)
      w(i)%inner = box(w(3 - i)%a)
      w(i)%list = [w(3 - i)%s, w(3 - i)%s]
      w(i)%fixed = w(3 - i)%list
      w(i)%list = w(i)%s
    end forall
    if (w(1)%n /= 2 .or. w(2)%n /= 4 .or. any(w(2)%inner%a /= [2, 3, 4])) error stop 4
    if (any(w(1)%fixed /= 'bcd') .or. any(w(2)%fixed /= 'a!')) error stop 5
    if (size(w(1)%list) /= 2 .or. any(w(1)%list /= 'bcd!')) error stop 6

    grown = [5]
    forall (i = 1:1) grown = [grown, i]
    if (size(grown) /= 2 .or. any(grown /= [5, 1])) error stop 7
  end subroutine
end program

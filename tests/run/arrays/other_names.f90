! flags: -fopenmp
! FORALL and WORKSHARE read all before they store, whatever name the storage goes by.
module aliases
  implicit none
  integer, pointer :: seen(:)
contains
  pure integer function peek(i)
    integer, intent(in) :: i
    peek = seen(i)
  end function

  subroutine reverse(a, b)
    integer, target :: a(:), b(:)
    integer :: i
    forall (i = 1:4) a(i) = b(5 - i)
  end subroutine

  subroutine through_function()
    integer, target :: d(4)
    integer :: i
    d = [1, 2, 3, 4]
    seen => d
    forall (i = 1:4) d(i) = peek(5 - i)
    if (any(d /= [4, 3, 2, 1])) error stop 1
  end subroutine
end module

program other_names
  use aliases
  implicit none
  type row
    integer :: a(4)
  end type
  type(row) :: x
  integer :: a(4), e(4), first, i
  integer, target :: c(4)
  equivalence (first, e(1))

  call through_function()

  a = [1, 2, 3, 4]
  associate (head => a(1))
    forall (i = 1:4) a(i) = head + 1
  end associate
  if (any(a /= 2)) error stop 2

  x%a = [1, 2, 3, 4]
  associate (same => x)
    forall (i = 1:4) x%a(i) = same%a(5 - i)
  end associate
  if (any(x%a /= [4, 3, 2, 1])) error stop 3

  c = [1, 2, 3, 4]
  call reverse(c, c)
  if (any(c /= [4, 3, 2, 1])) error stop 4

  e = [1, 2, 3, 4]
  forall (i = 1:4) e(i) = first + 1
  if (any(e /= 2)) error stop 5

  a = [1, 2, 3, 4]
  associate (whole => a)
    !$omp parallel workshare num_threads(1)
    whole(2:4) = a(1:3)
    !$omp end parallel workshare
    if (any(a /= [1, 1, 2, 3])) error stop 6

    associate (again => whole)
      forall (i = 1:4) again(i) = a(5 - i)
    end associate
    if (any(a /= [3, 2, 1, 1])) error stop 7
  end associate
end program

! flags: -fopenacc
! A procedure's address means the same on the host and on a device, wherever it was taken.
module rules
  implicit none
  abstract interface
    integer function rule(k)
      integer, intent(in) :: k
    end function
  end interface
  type :: stage
    procedure(rule), pointer, nopass :: apply => null()
  end type
  procedure(rule), pointer :: chosen => null()
contains
  integer function double(k)
    !$acc routine seq
    integer, intent(in) :: k
    double = 2 * k
  end function

  integer function negate(k)
    !$acc routine seq
    integer, intent(in) :: k
    negate = -k
  end function

  ! Only device code takes its address, so it needs no directive.
  integer function square(k)
    integer, intent(in) :: k
    square = k * k
  end function

  integer function applied_twice(f, k)
    procedure(rule) :: f
    integer, intent(in) :: k
    applied_twice = f(f(k))
  end function

  subroutine tabulate(f, a)
    integer, external :: f
    integer, intent(out) :: a(:)
    integer :: i
    !$acc parallel loop copyout(a)
    do i = 1, size(a)
      a(i) = f(i)
    end do
  end subroutine

  subroutine through_a_local(a)
    integer, intent(out) :: a(:)
    procedure(rule), pointer :: outer, own
    integer :: i
    outer => negate
    !$acc parallel loop copyout(a) private(own)
    do i = 1, size(a)
      own => outer
      if (mod(i, 2) == 0) own => double
      a(i) = outer(own(i))
    end do
  end subroutine
end module

program procedure_pointers
  use rules
  implicit none
  type(stage) :: stages(2)
  integer :: a(40), i

  call tabulate(double, a)
  if (any(a /= [(2 * i, i = 1, 40)])) error stop 1
  call through_a_local(a)
  if (any(a /= [(merge(-2 * i, i, mod(i, 2) == 0), i = 1, 40)])) error stop 2

  chosen => negate
  stages(1)%apply => double
  !$acc parallel loop copyout(a) copyin(stages)
  do i = 1, 40
    a(i) = applied_twice(square, i) + stages(1)%apply(chosen(i))
  end do
  if (any(a /= [(i**4 - 2 * i, i = 1, 40)])) error stop 3

  !$acc serial copy(stages)
  if (associated(stages(1)%apply, double) .and. .not. associated(stages(2)%apply)) stages(2)%apply => square
  !$acc end serial
  if (stages(2)%apply(7) /= 49) error stop 4
end program

! One mistake a line, each against a constraint of the standard.
module secrets
  type :: key
    integer, private :: bits
  end type
  type :: counter
    integer :: n = 0
  end type
end module

subroutine declarations(a)
  use secrets
  implicit none
  real, target, target :: twice
  real, contiguous :: a(10)
  integer, protected :: guarded
  integer, bind(c) :: for_c
  type(counter) :: shared
  common /block/ shared
  integer, parameter, save :: constant = 1
  integer :: given = 1
  data given /2/
  integer :: first = 1, second = 2
  equivalence (first, second)
  type, bind(c) :: for_c_too
    real, allocatable :: values(:)
  end type
end subroutine

pure impure subroutine prefixes
end subroutine

function text() bind(c)
  character(8) :: text
end function

pure real function noisy()
  noisy = rand()
end function

subroutine names
  integer :: i
  outer: do i = 1, 3
  end do outer
  outer: do i = 1, 3
    call inner
  end do outer
contains
  subroutine inner
    do i = 1, 2
    end do
  end subroutine
end subroutine

subroutine statements(flag)
  use secrets
  implicit none
  logical :: flag
  real, allocatable :: a(:), b(:)
  integer, pointer :: count
  real, pointer :: total
  character(3), allocatable :: word
  character(20) :: line
  type(key) :: hidden
  integer :: i, label, seed(2)
  allocate(a(3), b(size(a)))
  deallocate(a, a)
  allocate(character(5) :: word)
  total => null(count)
  write(line) i
  write(line, *, pos=3) i
  write(*, label) i
  open(newunit=i)
  print *, hidden
  line = merge('yes', 'no', flag)
  i = ibset(i, 32)
  call random_seed(put=seed)
  do concurrent (i = 1:3) local(label) shared(label)
  end do
end subroutine

! flags: -fopenacc
! Structures that the host returns in two registers come back from a device routine too.
module shapes
  type :: triple
    integer :: i, j, k
  end type
  type :: mixed
    real(8) :: x
    integer :: n
  end type
contains
  type(triple) function counted(i)
    !$acc routine seq
    counted = triple(i, 2 * i, 3 * i)
  end function
  type(mixed) function halved(t)
    !$acc routine seq
    type(triple) :: t
    halved = mixed(t%k / 2d0, t%j)
  end function
end module
use shapes
type(mixed) :: m(5)
!$acc parallel loop
do i = 1, 5
  m(i) = halved(counted(i))
end do
if (any(m%x /= [(1.5 * i, i = 1, 5)]) .or. any(m%n /= [(2 * i, i = 1, 5)])) error stop
end

! flags: -fopenacc
! recursive: descend
! ptx: ld.param.v4.f32 st.param.v4.f32 ld.param.v2.f64 st.param.v2.f64
! A routine that is not inlined takes small arguments as values, and gives them back as results.
module descent
  implicit none
  type box
    real :: low(2), high(2)
  end type
contains
  recursive subroutine descend(b, z, depth)
    !$acc routine seq
    type(box), intent(inout) :: b
    complex(8), intent(inout) :: z
    integer, intent(in) :: depth
    type(box) :: inner
    complex(8) :: turned
    if (depth == 0) return
    inner = box(b%low + 1, b%high - 1)
    turned = z * (0, 1)
    call descend(inner, turned, depth - 1)
    b = inner
    z = turned
  end subroutine
end module

program real_calls
  use descent
  implicit none
  type(box) :: b
  complex(8) :: z
  real :: r(40)
  integer :: i

  !$acc parallel loop private(b, z)
  do i = 1, 40
    b = box([0., 1.], [10., 20.])
    z = (1, 0)
    call descend(b, z, mod(i, 4))
    r(i) = b%low(2) * 100 + b%high(1) + real(z%re + 2 * z%im)
  end do
  if (any(r /= [([211., 307., 405., 111.], i = 1, 10)])) error stop
end program

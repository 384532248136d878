! hosts: x86_64 aarch64
! flags: -fopenacc -fopenmp
! with: structure_makers.f90
! Each host has its own ways to return a structure. Every kind of call must agree with its callee.
program structure_results
  use structure_makers
  use ieee_arithmetic, only: ieee_is_nan
  implicit none
  type(triple) :: triples(40)
  type(record) :: records(40)
  type(maker) :: bound
  procedure(triple_of), pointer :: pointed
  real(8) :: offset
  integer :: i

  !$acc parallel loop copyout(triples, records)
  do i = 1, 40
    triples(i) = triple_of(real(i, 8))
    records(i) = record_of(i, triples(i), triples(i), triples(i), 0.5)
  end do
  if (any(triples%z /= [(3 * i, i = 1, 40)])) error stop 1
  if (any(records%counts(5) /= [(i, i = 1, 40)]) .or. records(2)%total /= 12.5) error stop 2

  pointed => triple_of
  call expect(pointed(2.0_8), 2.0_8)
  call expect(bound%make(3.0_8), 3.0_8)
  call expect(in_parallel(4.0_8), 4.0_8)
  offset = 1
  call expect(through(shifted), 6.0_8)
  triples = elementwise(triples%x)
  call expect(triples(7), 7.0_8)

contains

  type(triple) function shifted(x)
    real(8), value :: x
    shifted = triple_of(merge(0.0_8, x + offset, ieee_is_nan(x)))
  end function

  type(triple) function through(make)
    procedure(shifted) :: make
    through = make(5.0_8)
  end function

  subroutine expect(made, x)
    type(triple), intent(in) :: made
    real(8), intent(in) :: x
    if (made%x /= x .or. made%y /= 2 * x .or. made%z /= 3 * x) error stop 3
  end subroutine
end program

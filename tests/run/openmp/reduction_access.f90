! flags: -fopenmp
! A declared reduction follows its name or operator through PRIVATE, ONLY and renaming.
module sums
  implicit none
  private
  public :: shown, operator(.join.), unrelated
  integer :: unrelated
  interface operator(.join.)
    module procedure join
  end interface
  !$omp declare reduction(shown: integer: omp_out = omp_out + omp_in)
  !$omp declare reduction(hidden: integer: omp_out = omp_out + omp_in)
  !$omp declare reduction(spare: integer: omp_out = omp_out + omp_in)
  !$omp declare reduction(.join.: integer: omp_out = omp_out .join. omp_in)
contains
  integer function join(a, b)
    integer, intent(in) :: a, b
    join = a + b
  end function
end module

module relay
  use sums, only: total => shown, operator(.glue.) => operator(.join.)
  private
  public :: total, operator(.glue.)
end module

program main
  implicit none
  !$omp declare reduction(hidden: integer: omp_out = max(omp_out, omp_in))
  !$omp declare reduction(shown: integer: omp_out = max(omp_out, omp_in))
  integer :: a, b, c
  call whole
  call listed
  call relayed
contains
  subroutine expect(wanted)
    integer :: wanted(3)
    if (any([a, b, c] /= wanted)) error stop 1
  end subroutine
  subroutine whole
    use sums
    a = 0; b = 0; c = 0
    !$omp parallel reduction(hidden: a) reduction(shown: b) reduction(.join.: c) num_threads(3)
    a = 1; b = 1; c = 1
    !$omp end parallel
    call expect([1, 3, 3])
  end subroutine
  subroutine listed
    use sums, only: unrelated
    a = 0; b = 0; c = 0
    !$omp parallel reduction(hidden: a) reduction(shown: b) reduction(spare: c) num_threads(3)
    a = 1; b = 1; c = 1
    !$omp end parallel
    call expect([1, 1, 3])
  end subroutine
  subroutine relayed
    use relay
    a = 0; b = 0; c = 0
    !$omp parallel reduction(total: a) reduction(shown: b) reduction(.glue.: c) num_threads(3)
    a = 1; b = 1; c = 1
    !$omp end parallel
    call expect([3, 1, 3])
  end subroutine
end program

! flags: -fopenacc
! ASSOCIATE, BLOCK, conditional expressions and type-bound calls in kernels.
module springs
  implicit none
  type spring
    real :: stiffness = 2
  contains
    procedure :: force
    procedure, non_overridable :: energy
  end type
contains
  pure real function force(self, x)
    !$acc routine seq
    class(spring), intent(in) :: self
    real, intent(in) :: x
    force = -self%stiffness * x
  end function
  pure real function energy(self, x)
    !$acc routine seq
    class(spring), intent(in) :: self
    real, intent(in) :: x
    energy = self%stiffness * x**2 / 2
  end function
  subroutine add_energy(self, values)
    class(spring), intent(in) :: self
    real :: values(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(values)
      values(i) = values(i) + self%energy(self%stiffness)
    end do
  end subroutine
end module

program objects
  use springs
  implicit none
  type(spring) :: coils(4)
  real :: forces(4)
  integer :: i
  coils%stiffness = [1, 2, 3, 4]
  !$acc parallel loop
  do i = 1, 4
    associate (coil => coils(i))
      block
        real :: x
        x = (i > 2 ? 2.0 : 1.0)
        forces(i) = coil%force(x)
      end block
    end associate
  end do
  call add_energy(coils(2), forces)
  if (any(forces /= [3, 2, -2, -4])) stop 1
end program

! Lennard-Jones dynamics in a periodic box, with an array of structures and vectors of three.
module particles
  implicit none
  type particle
    real(8) :: position(3), velocity(3), force(3)
  end type
contains
  subroutine find_forces(atoms, box, energy)
    type(particle), intent(inout) :: atoms(:)
    real(8), intent(in) :: box
    real(8), intent(out) :: energy
    real(8) :: d(3), r2, r6
    integer :: i, j
    energy = 0
    do i = 1, size(atoms)
      atoms(i)%force = 0
    end do
    do i = 1, size(atoms)
      do j = i + 1, size(atoms)
        d = atoms(i)%position - atoms(j)%position
        d = d - box * anint(d / box)
        r2 = sum(d**2)
        if (r2 > 9) cycle
        r6 = 1 / r2**3
        energy = energy + 4 * r6 * (r6 - 1)
        d = d * 48 * r6 * (r6 - 0.5d0) / r2
        atoms(i)%force = atoms(i)%force + d
        atoms(j)%force = atoms(j)%force - d
      end do
    end do
  end subroutine
end module

program molecules
  use particles
  implicit none
  integer, parameter :: side = 9
  type(particle), allocatable :: atoms(:)
  real(8) :: start, energy
  integer :: i, step

  allocate (atoms(side**3))
  do i = 1, size(atoms)
    atoms(i)%position = 1.15d0 * [mod(i, side), mod(i / side, side), mod(i / side**2, side)]
    atoms(i)%velocity = sin([1d0, 2d0, 3d0] * i)
  end do
  start = seconds()
  do step = 1, 100
    call find_forces(atoms, 1.15d0 * side, energy)
    do i = 1, size(atoms)
      atoms(i)%velocity = atoms(i)%velocity + 0.002d0 * atoms(i)%force
      atoms(i)%position = atoms(i)%position + 0.002d0 * atoms(i)%velocity
    end do
  end do
  print *, seconds() - start, energy
contains
  include 'timing.inc'
end program

! flags: -fopenacc
! with: physics.f90 halve.f90
! Kernels call routines of other files, which use declared module variables.
program routines
  use physics
  implicit none
  real :: w(4), table(3, 4)
  integer :: i

  allocate (mass(4))
  mass = [2, 4, 6, 8]
  !$acc update device(mass)
  table = 1
  !$acc parallel loop gang
  do i = 1, 4
    w(i) = weight(i)
    call accumulate(table(:, i))
  end do
  print '(5f6.1)', w, sum(table)

  deallocate (mass)
  mass = [10, 20]
  gravity = 1
  !$acc update device(mass, gravity)
  !$acc serial
  w(1) = weight(2)
  !$acc end serial
  print '(f6.1)', w(1)
end program

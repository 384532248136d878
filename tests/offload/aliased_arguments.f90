! flags: -fopenacc
! Time steppers pass one array as both input and output. That is not Fortran, but it works on GPUs.
program aliased_arguments
  implicit none
  complex(8) :: z(100)
  real :: u(100)
  u = 1
  z = (1, 2)
  !$acc data copy(u, z)
  call advance(u, u, z, z)
  !$acc end data
  if (any(u /= 3) .or. any(z /= (2, 4))) error stop
contains
  subroutine advance(old, new, old_z, new_z)
    real :: old(100), new(100)
    complex(8) :: old_z(100), new_z(100)
    integer :: i
    !$acc parallel loop
    do i = 1, 100
      new(i) = old(i) + 2
      new_z(i) = 2 * old_z(i)
    end do
  end subroutine
end program

! A declared scalar is set on the host only.
module constants
  real :: gravity = 1
  !$acc declare copyin(gravity)
contains
  real function weight(mass)
    !$acc routine seq
    real, value :: mass
    weight = gravity * mass
  end function
end module

use constants
real :: w(20)
!$acc enter data create(w)
gravity = 9.81
#ifdef MENDED
!$acc update device(gravity)
#endif
!$acc parallel loop present(w) ! finds: 'gravity' is read by a kernel, but the host has changed it
do i = 1, 20
  w(i) = weight(real(i))
end do
end

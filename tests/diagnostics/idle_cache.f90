! flags: -fopenacc -fcheck=bounds
! warns: where `cache` can have no effect
subroutine idle_cache(a, b)
  implicit none
  real :: a(100), b(100)
  integer :: i
  !$acc parallel
  !$acc cache(a(1:8))
  !$acc loop
  do i = 1, 99
    !$acc cache(a(i:i + 1))
    b(i) = a(i) + a(i + 1)
  end do
  !$acc end parallel
end subroutine

! flags: -fopenacc
! Inside `host_data`, a name stands for the device's copy, which a callee takes as `deviceptr`.
program host_data
  implicit none
  real :: a(8), b(8)
  real, allocatable :: c(:)
  a = 1; b = 2
  allocate (c(8), source=3.0)
  !$acc data copy(a, c)
  !$acc host_data use_device(a, c)
  call double(a)
  call double(c)
  !$acc end host_data
  !$acc host_data use_device(b) if_present
  b(1) = 5
  !$acc end host_data
  !$acc end data
  if (any(a /= 2) .or. any(c /= 6) .or. b(1) /= 5) error stop
contains
  subroutine double(x)
    real :: x(8)
    integer :: i
    !$acc parallel loop deviceptr(x)
    do i = 1, 8
      x(i) = 2 * x(i)
    end do
  end subroutine
end program

program squares
  use openacc
  implicit none
  integer :: a(100), i
  !$acc data copyout(a)
  !$acc parallel loop
  do i = 1, 100
    a(i) = i * i
  end do
  !$acc end data
  print '(i0, 1x, l1)', sum(a), acc_get_device_type() == acc_device_nvidia
end program

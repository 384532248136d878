! The host sets a boundary value inside the data region.
real :: u(0:51), v(50)
u = 0
!$acc data copyin(u) copyout(v)
u(51) = 1
#ifdef MENDED
!$acc update device(u(51:51))
#endif
!$acc parallel loop ! finds: 'u(51)' is read by a kernel, but the host has changed it
do i = 1, 50
  v(i) = u(i-1) + u(i+1)
end do
!$acc end data
end

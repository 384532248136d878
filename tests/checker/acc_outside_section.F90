real :: u(0:41), v(40)
u = 1
#ifdef MENDED
!$acc data copyin(u(0:41)) copyout(v)
#else
!$acc data copyin(u(0:40)) copyout(v)
#endif
!$acc parallel loop ! finds: 'u(41)' is used by a kernel, but lies outside
do i = 1, 40
  v(i) = u(i-1) + u(i+1)
end do
!$acc end data
end

real :: u(30)
u = 0
!$acc data copy(u)
!$acc kernels
u = u + 1
!$acc end kernels
#ifdef MENDED
!$acc update host(u)
#endif
print *, u(5:6) ! finds: 'u(5)' is read by the host, but the device's copy is newer
!$acc end data
end

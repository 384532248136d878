! The update leaves out the last column.
real :: u(8, 4)
u = 0
!$acc data copy(u)
!$acc kernels
u = 2
!$acc end kernels
#ifdef MENDED
!$acc update host(u(:, 1:4))
#else
!$acc update host(u(:, 1:3))
#endif
print *, sum(u) ! finds: 'u(1,4)' is read by the host, but the device's copy is newer
!$acc end data
end

real :: a(32)
a = 0
!$acc data copyin(a)
!$acc kernels async(1)
a = 4
!$acc end kernels
!$acc update host(a) async(1)
#ifdef MENDED
!$acc wait(1)
#endif
print *, a(3) ! finds: 'a(3)' is read by the host before its asynchronous update is known to be complete
!$acc wait
!$acc end data
end

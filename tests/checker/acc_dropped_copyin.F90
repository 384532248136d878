real :: a(40)
a = 1
#ifdef MENDED
!$acc data copy(a)
#else
!$acc data copyin(a)
#endif
!$acc parallel loop
do i = 1, 40
  a(i) = a(i) + i
end do
!$acc end data
print *, a(9) ! finds: 'a(9)' is read by the host, but the device's newer copy was dropped
end

real :: flux(0:30), change(30)
!$acc data create(flux) copyout(change)
#ifdef MENDED
k = 0
#else
k = 1
#endif
!$acc parallel loop
do i = k, 30
  flux(i) = i
end do
!$acc parallel loop ! finds: 'flux(0)' is read by a kernel, but nothing has written it
do i = 1, 30
  change(i) = flux(i) - flux(i-1)
end do
!$acc end data
print *, sum(change)
end

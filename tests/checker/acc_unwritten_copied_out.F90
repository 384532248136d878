! The kernel sets only the interior, and COPYOUT brings back the ends too.
real(8) :: u(0:11)
u = 0
#ifdef MENDED
#define WAY copy
#else
#define WAY copyout
#endif
!$acc parallel loop WAY(u)
do i = 1, 10
  u(i) = i
end do
print *, u(1:10)
print *, sum(u) ! finds: 'u(0)' is read by the host, but came from the device, where nothing had written it
end

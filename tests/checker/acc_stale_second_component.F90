type fields
  real :: large(32), small(4)
end type
type(fields) :: x
x%large = 0
x%small = 0
!$acc data copy(x%large) copyin(x%small)
x%small(2) = 1
#ifdef MENDED
!$acc update device(x%small)
#endif
!$acc parallel loop ! finds: 'x%small(2)' is read by a kernel, but the host has changed it since it was sent
do i = 1, 32
  x%large(i) = x%small(2)
end do
!$acc end data
end

type field
  real, allocatable :: values(:)
end type
type(field) :: f
allocate (f%values(-3:12), source=1.0)
!$acc enter data copyin(f, f%values)
f%values(-2) = 0
#ifdef MENDED
!$acc update device(f%values)
#endif
!$acc parallel loop present(f) ! finds: 'f%values(-2)' is read by a kernel, but the host
do i = -3, 12
  f%values(i) = 2 * f%values(i)
end do
end

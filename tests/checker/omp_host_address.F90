! Mapping a structure does not map what its pointer points to.
type view
  real, pointer :: data(:)
end type
type(view) :: v
allocate (v%data(10), source=1.0)
!$omp target enter data map(to: v)
#ifdef MENDED
!$omp target enter data map(to: v%data)
#endif
!$omp target teams loop ! finds: 'v' holds a host address that a kernel follows
do i = 1, 10
  call clear(v, i)
end do
contains
  subroutine clear(v, i)
    !$omp declare target
    type(view) :: v
    v%data(i) = 0
  end subroutine
end

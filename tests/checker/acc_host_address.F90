! A shallow copy leaves the component pointing at the host's memory.
type particles
  real, allocatable :: x(:)
end type
type(particles) :: p
allocate (p%x(10), source=1.0)
!$acc enter data copyin(p)
#ifdef MENDED
!$acc enter data copyin(p%x)
#endif
call move(p)
contains
  subroutine move(p)
    type(particles) :: p
    !$acc parallel loop present(p) ! finds: 'p' holds a host address that a kernel follows
    do i = 1, 10
      call push(p, i)
    end do
  end subroutine
  subroutine push(p, i)
    !$acc routine seq
    type(particles) :: p
    p%x(i) = p%x(i) + 1
  end subroutine
end

! flags: -fopenacc
! ptx: ld.global.nc.v2.f64 st.global.v2.f64 ld.global.v4.f32 st.global.v4.f32 ld.global.nc.v2.f32
! Aligned data takes the kernel with vector accesses, and other data the one without.
program vector_access
  implicit none
  type particle
    real :: x, y, u, v
  end type
  type(particle) :: p(100)
  complex(8) :: z(100), w(100)
  real :: flat(201), lengths(100)
  integer :: i

  p = [(particle(i, -i, 1, 2), i = 1, 100)]
  w = [(cmplx(i, 1, 8), i = 1, 100)]
  !$acc parallel loop
  do i = 1, 100
    p(i) = particle(p(i)%x + p(i)%u, p(i)%y + p(i)%v, p(i)%v, p(i)%u)
    z(i) = w(i) * (0, 1)
  end do
  if (any(z /= w * (0, 1)) .or. sum(p%x) /= 5150 .or. sum(p%y) /= -4850 .or. any(p%u /= 2)) error stop 'structures'

  flat = [(i, i = 1, 201)]
  !$acc data copyin(flat)
  call add_pairs(flat(1), lengths)
  if (any(lengths /= [(4 * i - 1, i = 1, 100)])) error stop 'aligned pairs'
  call add_pairs(flat(2), lengths)
  if (any(lengths /= [(4 * i + 1, i = 1, 100)])) error stop 'pairs that are not aligned'
  !$acc end data
contains
  subroutine add_pairs(pairs, sums)
    real :: pairs(2, 100), sums(100)
    !$acc parallel loop
    do i = 1, 100
      sums(i) = pairs(1, i) + pairs(2, i)
    end do
  end subroutine
end program

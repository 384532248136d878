! Gravitating bodies in OpenMP, with SIMD reductions.
program gravity
  implicit none
  real(8), allocatable :: x(:, :), v(:, :)
  real(8) :: start, d1, d2, d3, a1, a2, a3, scale
  integer :: n, i, j, step

  n = 1500 + command_argument_count()
  x = reshape([(sin(real(i, 8)**2), i=1, 3 * n)], [n, 3])
  v = 0 * x
  start = seconds()
  do step = 1, 60
    !$omp parallel do private(a1, a2, a3)
    do i = 1, n
      a1 = 0
      a2 = 0
      a3 = 0
      !$omp simd private(d1, d2, d3, scale) reduction(+:a1, a2, a3)
      do j = 1, n
        d1 = x(j, 1) - x(i, 1)
        d2 = x(j, 2) - x(i, 2)
        d3 = x(j, 3) - x(i, 3)
        scale = 1 / (d1**2 + d2**2 + d3**2 + 0.01d0)**1.5d0
        a1 = a1 + d1 * scale
        a2 = a2 + d2 * scale
        a3 = a3 + d3 * scale
      end do
      v(i, :) = v(i, :) + 1d-5 * [a1, a2, a3]
    end do
    x = x + 1d-2 * v
  end do
  print *, seconds() - start, sum(v**2)
contains
  include 'timing.inc'
end program

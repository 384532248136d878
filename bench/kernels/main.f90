! Runs each kernel. With no argument, on little data, and prints a checksum of all of it after each.
! With any argument, on 256**3 points, and prints microseconds, as timing.cuh does for the twins.
! flags: -fopenacc
include 'kernels.f90'

program main
  use kernels
  implicit none
  integer, parameter :: levels = 64
  real(8), allocatable :: a(:), b(:), c(:)
  real, allocatable :: x(:), y(:)
  complex(8), allocatable :: z(:), w(:)
  type(particle), allocatable :: p(:)
  integer, allocatable :: keys(:), starts(:), bins(:)
  real(8) :: total
  integer :: edge, side, n, i, found, kernel, round
  integer(8) :: start, finish, rate
  logical :: is_timed
  character(16) :: name

  is_timed = command_argument_count() > 0
  edge = merge(256, 16, is_timed)
  n = edge**3
  side = nint(sqrt(real(n)))
  b = [(mod(i, 7) / 8d0, i = 1, n)]
  a = b / 2; c = 1 - b; x = real(b); y = real(c); z = cmplx(b, c, 8); w = conjg(z)
  p = [(particle(x(i), y(i), 1, 2), i = 1, n)]
  keys = [(1 + mod(5 * i, n / 8), i = 1, n)]
  starts = [(8 * i + 1, i = 0, n / 8)]
  allocate (bins(1024), source=0)
  total = 0; found = 0

  !$acc data copyin(a, b, c, x, y, z, w, p, keys, starts, bins)
  do kernel = 1, 28
    call run()
    if (is_timed) then
      call system_clock(start, rate)
      do round = 1, 20
        call run()
      end do
      !$acc update self(bins(1:1))
      call system_clock(finish)
      print '(a, f14.2)', name, (finish - start) * 1d6 / rate / 20
    else
      !$acc update self(a, c, x, y, w, p, bins)
      print '(a, es12.4)', name, sum(a) + sum(c) + sum(real(x + y + p%x, 8)) + sum(w%im) + sum(bins**2) + total + found
    end if
  end do
  !$acc end data
contains
  subroutine run()
    select case (kernel)
    case (1); name = 'stream_copy'; call stream_copy(n, a, b)
    case (2); name = 'stream_triad'; call stream_triad(n, 0.5d0, a, b, c)
    case (3); name = 'stream_saxpy'; call stream_saxpy(n, 0.5, x, y)
    case (4); name = 'stream_complex'; call stream_complex(n, (0.5d0, 1d0), z, w)
    case (5); name = 'stream_particles'; call stream_particles(n, 0.5, p)
    case (6); name = 'dot'; call dot(n, a, b, total)
    case (7); name = 'residual'; total = 0; call residual(side, a, b, total)
    case (8); name = 'tally'; call tally(n, x, 0.3, found)
    case (9); name = 'histogram'; call histogram(n, keys, bins)
    case (10); name = 'stencil_1d'; call stencil_1d(n, a, b)
    case (11); name = 'stencil_5'; call stencil_5(side, a, c)
    case (12); name = 'stencil_9'; call stencil_9(side, y, x)
    case (13); name = 'stencil_3d'; call stencil_3d(edge, 0.1d0, a, b)
    case (14); name = 'stencil_upwind'; call stencil_upwind(side, 0.1d0, 0.5d0, a, c, b)
    case (15); name = 'sparse_rows'; call sparse_rows(n / 8, a, b, c, starts, keys)
    case (16); name = 'sparse_padded'; call sparse_padded(n / 8, a, c, b, keys)
    case (17); name = 'n_body'; call n_body(4 * side, y, x)
    case (18); name = 'transpose_2d'; call transpose_2d(side, a, b)
    case (19); name = 'transpose_3d'; call transpose_3d(edge, y, x)
    case (20); name = 'matrix_vector'; call matrix_vector(side, a, b, c)
    case (21); name = 'matrix_product'; call matrix_product(side / 4, a, b, c)
    case (22); name = 'column_pressure'; call column_pressure(n / levels, levels, a, b, c)
    case (23); name = 'column_diffusion'; call column_diffusion(n / levels, levels, 0.25d0, c, a)
    case (24); name = 'column_rain'; call column_rain(n / levels, levels, c, b, a)
    case (25); name = 'column_blocks'; call column_blocks(edge / 2, levels, n / levels / (edge / 2), c, a, b)
    case (26); name = 'time_step'; call time_step(side, a, b)
    case (27); name = 'histogram_small'; call histogram_small(n, keys, bins)
    case (28); name = 'empty'; call stream_copy(1, a, b)
    end select
  end subroutine
end program

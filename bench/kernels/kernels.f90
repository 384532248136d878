! At most one kernel in each procedure. twins.cu has the same kernels, written by hand in CUDA.
module kernels
  implicit none
  type particle
    real :: x, y, u, v
  end type
contains
  subroutine stream_copy(n, a, b)
    integer :: n, i
    real(8) :: a(n), b(n)
    !$acc parallel loop
    do i = 1, n
      a(i) = b(i)
    end do
  end subroutine

  subroutine stream_triad(n, s, a, b, c)
    integer :: n, i
    real(8) :: s, a(n), b(n), c(n)
    !$acc parallel loop
    do i = 1, n
      a(i) = b(i) + s * c(i)
    end do
  end subroutine

  subroutine stream_saxpy(n, s, x, y)
    integer :: n
    real :: s, x(n), y(n)
    !$acc kernels
    y = y + s * x
    !$acc end kernels
  end subroutine

  subroutine stream_complex(n, s, x, y)
    integer :: n, i
    complex(8) :: s, x(n), y(n)
    !$acc parallel loop
    do i = 1, n
      y(i) = y(i) + s * x(i)
    end do
  end subroutine

  subroutine stream_particles(n, dt, p)
    integer :: n, i
    real :: dt
    type(particle) :: p(n)
    !$acc parallel loop
    do i = 1, n
      p(i) = particle(p(i)%x + dt * p(i)%u, p(i)%y + dt * p(i)%v, p(i)%u, p(i)%v - dt)
    end do
  end subroutine

  subroutine dot(n, a, b, total)
    integer :: n, i
    real(8) :: a(n), b(n), total
    !$acc parallel loop reduction(+:total)
    do i = 1, n
      total = total + a(i) * b(i)
    end do
  end subroutine

  subroutine residual(n, a, b, worst)
    integer :: n, i, j
    real(8) :: a(n, n), b(n, n), worst
    !$acc parallel loop collapse(2) reduction(max:worst)
    do j = 2, n - 1
      do i = 2, n - 1
        worst = max(worst, abs(a(i, j) - b(i, j)))
      end do
    end do
  end subroutine

  subroutine tally(n, x, limit, found)
    integer :: n, i, found
    real :: x(n), limit
    !$acc parallel loop reduction(+:found)
    do i = 1, n
      if (x(i) > limit) found = found + 1
    end do
  end subroutine

  subroutine histogram(n, keys, bins)
    integer :: n, i, keys(n), bins(0:1023)
    !$acc parallel loop
    do i = 1, n
      !$acc atomic
      bins(iand(keys(i), 1023)) = bins(iand(keys(i), 1023)) + 1
    end do
  end subroutine

  subroutine stencil_1d(n, a, b)
    integer :: n, i
    real(8) :: a(n), b(n)
    !$acc parallel loop
    do i = 3, n - 2
      a(i) = 0.1d0 * (b(i - 2) + b(i + 2)) + 0.2d0 * (b(i - 1) + b(i + 1)) + 0.4d0 * b(i)
    end do
  end subroutine

  subroutine stencil_5(n, a, b)
    integer :: n, i, j
    real(8) :: a(n, n), b(n, n)
    !$acc parallel loop collapse(2)
    do j = 2, n - 1
      do i = 2, n - 1
        a(i, j) = 0.25d0 * (b(i - 1, j) + b(i + 1, j) + b(i, j - 1) + b(i, j + 1))
      end do
    end do
  end subroutine

  subroutine stencil_9(n, a, b)
    integer :: n, i, j
    real :: a(n, n), b(n, n)
    !$acc parallel loop collapse(2)
    do j = 2, n - 1
      do i = 2, n - 1
        a(i, j) = 0.2 * (b(i - 1, j) + b(i + 1, j) + b(i, j - 1) + b(i, j + 1)) &
          + 0.05 * (b(i - 1, j - 1) + b(i + 1, j - 1) + b(i - 1, j + 1) + b(i + 1, j + 1))
      end do
    end do
  end subroutine

  subroutine stencil_3d(n, r, a, b)
    integer :: n, i, j, k
    real(8) :: r, a(n, n, n), b(n, n, n)
    !$acc parallel loop collapse(3)
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          a(i, j, k) = b(i, j, k) + r * (b(i - 1, j, k) + b(i + 1, j, k) + b(i, j - 1, k) &
            + b(i, j + 1, k) + b(i, j, k - 1) + b(i, j, k + 1) - 6 * b(i, j, k))
        end do
      end do
    end do
  end subroutine

  subroutine stencil_upwind(n, dt, dx, a, q, u)
    integer :: n, i, j
    real(8) :: dt, dx, a(n, n), q(n, n), u(n, n), slope
    !$acc parallel loop collapse(2) private(slope)
    do j = 1, n
      do i = 2, n - 1
        if (u(i, j) > 0) then
          slope = q(i, j) - q(i - 1, j)
        else
          slope = q(i + 1, j) - q(i, j)
        end if
        a(i, j) = q(i, j) - dt / dx * u(i, j) * slope
      end do
    end do
  end subroutine

  subroutine sparse_rows(n, y, values, x, starts, columns)
    integer :: n, i, k, starts(n + 1), columns(8 * n)
    real(8) :: y(n), values(8 * n), x(n), total
    !$acc parallel loop private(total)
    do i = 1, n
      total = 0
      do k = starts(i), starts(i + 1) - 1
        total = total + values(k) * x(columns(k))
      end do
      y(i) = total
    end do
  end subroutine

  subroutine sparse_padded(n, y, values, x, columns)
    integer :: n, i, k, columns(n, 8)
    real(8) :: y(n), values(n, 8), x(n), total
    !$acc parallel loop private(total)
    do i = 1, n
      total = 0
      do k = 1, 8
        total = total + values(i, k) * x(columns(i, k))
      end do
      y(i) = total
    end do
  end subroutine

  subroutine n_body(n, force, body)
    integer :: n, i, j
    real :: force(n, 3), body(n, 4), dx, dy, dz, r2, pull, fx, fy, fz
    !$acc parallel loop private(dx, dy, dz, r2, pull, fx, fy, fz)
    do i = 1, n
      fx = 0; fy = 0; fz = 0
      do j = 1, n
        dx = body(j, 1) - body(i, 1); dy = body(j, 2) - body(i, 2); dz = body(j, 3) - body(i, 3)
        r2 = dx * dx + dy * dy + dz * dz + 0.01
        pull = body(j, 4) / (r2 * sqrt(r2))
        fx = fx + pull * dx; fy = fy + pull * dy; fz = fz + pull * dz
      end do
      force(i, 1) = fx; force(i, 2) = fy; force(i, 3) = fz
    end do
  end subroutine

  subroutine transpose_2d(n, a, b)
    integer :: n, i, j
    real(8) :: a(n, n), b(n, n)
    !$acc parallel loop collapse(2)
    do j = 1, n
      do i = 1, n
        a(i, j) = b(j, i)
      end do
    end do
  end subroutine

  subroutine transpose_3d(n, a, b)
    integer :: n, i, j, k
    real :: a(n, n, n), b(n, n, n)
    !$acc parallel loop collapse(3)
    do k = 1, n
      do j = 1, n
        do i = 1, n
          a(i, j, k) = b(i, k, j)
        end do
      end do
    end do
  end subroutine

  subroutine matrix_vector(n, y, a, x)
    integer :: n, i, j
    real(8) :: y(n), a(n, n), x(n), total
    !$acc parallel loop gang private(total)
    do j = 1, n
      total = 0
      !$acc loop vector reduction(+:total)
      do i = 1, n
        total = total + a(i, j) * x(i)
      end do
      y(j) = total
    end do
  end subroutine

  subroutine matrix_product(n, c, a, b)
    integer :: n, i, j, k
    real(8) :: c(n, n), a(n, n), b(n, n), total
    !$acc parallel loop collapse(2) private(total)
    do j = 1, n
      do i = 1, n
        total = 0
        do k = 1, n
          total = total + a(i, k) * b(k, j)
        end do
        c(i, j) = total
      end do
    end do
  end subroutine

  subroutine column_pressure(n, levels, p, density, depth)
    integer :: n, levels, i, k
    real(8) :: p(n, levels), density(n, levels), depth(levels), above
    !$acc parallel loop private(above)
    do i = 1, n
      above = 0
      do k = 1, levels
        above = above + 9.81d0 * density(i, k) * depth(k)
        p(i, k) = above
      end do
    end do
  end subroutine

  subroutine column_diffusion(n, levels, r, x, work)
    integer :: n, levels, i, k
    real(8) :: r, x(n, levels), work(n, levels), pivot, ratio, value
    !$acc parallel loop private(pivot, ratio, value)
    do i = 1, n
      ratio = 0; value = 0
      do k = 1, levels
        pivot = 1 / (1 + 2 * r - r * ratio)
        ratio = r * pivot
        value = (x(i, k) + r * value) * pivot
        work(i, k) = ratio; x(i, k) = value
      end do
      do k = levels - 1, 1, -1
        value = x(i, k) + work(i, k) * value
        x(i, k) = value
      end do
    end do
  end subroutine

  subroutine column_rain(n, levels, t, q, rain)
    integer :: n, levels, i, k
    real(8) :: t(n, levels), q(n, levels), rain(n), saturated, change, flux
    !$acc parallel loop private(saturated, change, flux)
    do i = 1, n
      flux = 0
      do k = 1, levels
        saturated = 0.1d0 + t(i, k) * (0.2d0 + 0.05d0 * t(i, k))
        if (q(i, k) > saturated) then
          change = 0.5d0 * (q(i, k) - saturated)
        else
          change = -min(flux, 0.1d0 * (saturated - q(i, k)) * sqrt(flux))
        end if
        flux = flux + change
        q(i, k) = q(i, k) - change
        t(i, k) = t(i, k) + 0.01d0 * change
      end do
      rain(i) = flux
    end do
  end subroutine

  ! As in weather models, a gang takes a block of columns, and the loops are in the routines.
  subroutine column_blocks(width, levels, blocks, t, q, rain)
    integer :: width, levels, blocks, block
    real(8) :: t(width, levels, blocks), q(width, levels, blocks), rain(width, blocks)
    !$acc parallel loop gang vector_length(128)
    do block = 1, blocks
      call condense(width, levels, t(:, :, block), q(:, :, block), rain(:, block))
    end do
  end subroutine

  subroutine condense(width, levels, t, q, rain)
    !$acc routine vector
    integer, intent(in) :: width, levels
    real(8), intent(inout) :: t(width, levels), q(width, levels)
    real(8), intent(out) :: rain(width)
    real(8) :: excess(width, levels), flux
    integer :: i, k
    do k = 1, levels
      !$acc loop vector
      do i = 1, width
        excess(i, k) = q(i, k) - saturation(t(i, k))
      end do
    end do
    !$acc loop vector private(flux)
    do i = 1, width
      flux = 0
      !$acc loop seq
      do k = levels, 1, -1
        call fall(excess(i, k), flux, t(i, k), q(i, k))
      end do
      rain(i) = flux
    end do
  end subroutine

  pure real(8) function saturation(t)
    !$acc routine seq
    real(8), intent(in) :: t
    saturation = 0.05d0 + t * (0.1d0 + 0.05d0 * t)
  end function

  pure subroutine fall(excess, flux, t, q)
    !$acc routine seq
    real(8), intent(in) :: excess
    real(8), intent(inout) :: flux, t, q
    real(8) :: change
    change = max(0.5d0 * excess, -0.25d0 * flux)
    flux = flux + change
    q = q - change
    t = t + 0.01d0 * change
  end subroutine

  ! Sixty kernels so small that the time is that of launching them.
  subroutine time_step(n, u, flux)
    integer :: n, substep
    real(8) :: u(n), flux(n)
    do substep = 1, 20
      call step_flux(n, u, flux)
      call step_update(n, 0.25d0, u, flux)
      call step_halo(n, u)
    end do
    !$acc wait(1)
  end subroutine

  subroutine step_flux(n, u, flux)
    integer :: n, i
    real(8) :: u(n), flux(n)
    !$acc parallel loop async(1)
    do i = 1, n - 1
      flux(i) = 0.5d0 * u(i) - (u(i + 1) - u(i))
    end do
  end subroutine

  subroutine step_update(n, r, u, flux)
    integer :: n, i
    real(8) :: r, u(n), flux(n)
    !$acc parallel loop async(1)
    do i = 2, n - 1
      u(i) = u(i) + r * (1 - flux(i) + flux(i - 1))
    end do
  end subroutine

  subroutine step_halo(n, u)
    integer :: n, side
    real(8) :: u(n)
    !$acc parallel loop async(1)
    do side = 0, 1
      u(1 + side * (n - 1)) = u(n - 1 - side * (n - 3))
    end do
  end subroutine

  ! With few bins, atomic updates of the result would queue up, so this one is a reduction.
  subroutine histogram_small(n, keys, bins)
    integer :: n, i, keys(n), bins(0:255)
    !$acc parallel loop reduction(+:bins)
    do i = 1, n
      bins(iand(keys(i), 255)) = bins(iand(keys(i), 255)) + 1
    end do
  end subroutine
end module

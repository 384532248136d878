! Condensation and radiation in columns of air: elemental functions, WHERE, EXP and powers.
module moist_air
  implicit none
contains
  elemental real(8) function saturation(t, p)
    real(8), intent(in) :: t, p
    saturation = 0.622d0 * 611.2d0 * exp(17.67d0 * (t - 273.15d0) / (t - 29.65d0)) / p
  end function

  subroutine condense(t, q, p, rain)
    real(8), intent(inout) :: t(:, :), q(:, :), rain(:)
    real(8), intent(in) :: p(:, :)
    real(8), dimension(size(t, 1), size(t, 2)) :: excess, theta
    excess = q - saturation(t, p)
    where (excess > 0)
      q = q - excess / 4
      t = t + 600 * excess
    elsewhere
      q = q - excess / 100
      excess = 0
    end where
    rain = rain + sum(excess, 2)
    theta = t * (1d5 / p)**0.286d0
    t = t - 1d-4 * theta * log(1 + p / 1d5)
  end subroutine
end module

program column_physics
  use moist_air
  implicit none
  real(8), allocatable :: t(:, :), q(:, :), p(:, :), rain(:)
  real(8) :: start
  integer :: columns, i, k, step

  columns = 128 + command_argument_count()
  allocate (t(columns, 60), q(columns, 60), p(columns, 60), rain(columns))
  do k = 1, 60
    do i = 1, columns
      p(i, k) = 1d5 - 1400 * k + i
      t(i, k) = 300 - k + mod(i, 9)
    end do
  end do
  q = saturation(t, p)
  rain = 0
  start = seconds()
  do step = 1, 1000
    call condense(t, q, p, rain)
  end do
  print *, seconds() - start, sum(rain)
contains
  include 'timing.inc'
end program

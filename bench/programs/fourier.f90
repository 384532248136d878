! The Schroedinger equation by split steps: complex arithmetic and a radix-2 transform.
module transforms
  implicit none
  real(8), parameter :: pi = acos(-1d0)
contains
  subroutine transform(z, roots)
    complex(8), intent(inout) :: z(0:)
    complex(8), intent(in) :: roots(0:)
    complex(8) :: t
    integer :: n, i, j, k, half
    n = size(z)
    j = 0
    do i = 0, n - 2
      if (i < j) z([i, j]) = z([j, i])
      k = n / 2
      do while (k <= j)
        j = j - k
        k = k / 2
      end do
      j = j + k
    end do
    half = 1
    do while (half < n)
      do i = 0, n - 1, 2 * half
        do k = 0, half - 1
          t = roots(k * (n / (2 * half))) * z(i + k + half)
          z(i + k + half) = z(i + k) - t
          z(i + k) = z(i + k) + t
        end do
      end do
      half = 2 * half
    end do
  end subroutine
end module

program fourier
  use transforms
  implicit none
  complex(8), parameter :: unit = (0, 1)
  complex(8), allocatable :: psi(:), roots(:), kinetic(:)
  real(8), allocatable :: x(:)
  real(8) :: start
  integer :: n, i, step

  n = 2048 * (1 + command_argument_count())
  x = [(40d0 * i / n - 20, i=0, n - 1)]
  roots = [(exp(-2 * pi * unit * i / n), i=0, n / 2 - 1)]
  kinetic = [(exp(-1d-3 * unit * (pi / 20 * min(i, n - i))**2), i=0, n - 1)]
  psi = exp(-x**2 + unit * x)
  start = seconds()
  do step = 1, 2000
    psi = psi * exp(-2d-3 * unit * (x**2 / 2 + abs(psi)**2))
    call transform(psi, roots)
    psi = conjg(psi * kinetic)
    call transform(psi, roots)
    psi = conjg(psi) / n
  end do
  print *, seconds() - start, sum(abs(psi * x))
contains
  include 'timing.inc'
end program

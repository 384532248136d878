! Stiffness matrices of quadrilaterals: small MATMULs, array results and automatic arrays.
module elements
  implicit none
contains
  pure function gradients(xi, eta)
    real(8), intent(in) :: xi, eta
    real(8) :: gradients(2, 4)
    gradients(1, :) = [eta - 1, 1 - eta, 1 + eta, -1 - eta] / 4
    gradients(2, :) = [xi - 1, -1 - xi, 1 + xi, 1 - xi] / 4
  end function

  subroutine stiffness(corners, d, k)
    real(8), intent(in) :: corners(:, :), d(3, 3)
    real(8), intent(out) :: k(:, :)
    real(8) :: local(2, size(corners, 1)), b(3, 2 * size(corners, 1)), jacobian(2, 2), area
    real(8), parameter :: points(2) = [-1, 1] / sqrt(3d0)
    integer :: i, j
    k = 0
    do i = 1, 2
      do j = 1, 2
        local = gradients(points(i), points(j))
        jacobian = matmul(local, corners)
        area = jacobian(1, 1) * jacobian(2, 2) - jacobian(1, 2) * jacobian(2, 1)
        jacobian = reshape([jacobian(2, 2), -jacobian(2, 1), -jacobian(1, 2), jacobian(1, 1)], [2, 2])
        local = matmul(jacobian, local) / area
        b = 0
        b(1, 1::2) = local(1, :)
        b(2, 2::2) = local(2, :)
        b(3, 1::2) = local(2, :)
        b(3, 2::2) = local(1, :)
        k = k + matmul(transpose(b), matmul(d, b)) * area
      end do
    end do
  end subroutine
end module

program finite_elements
  use elements
  implicit none
  real(8) :: corners(4, 2), d(3, 3), k(8, 8), start, total
  integer :: element

  d = reshape([1d0, 0.3d0, 0d0, 0.3d0, 1d0, 0d0, 0d0, 0d0, 0.35d0], [3, 3])
  start = seconds()
  total = 0
  do element = 1, 150000
    corners(:, 1) = [0d0, 1d0, 1 + mod(element, 7) / 10d0, 0d0]
    corners(:, 2) = [0d0, 0d0, 1d0, 1 + mod(element, 5) / 10d0]
    call stiffness(corners, d, k)
    total = total + sum(abs(k))
  end do
  print *, seconds() - start, total
contains
  include 'timing.inc'
end program

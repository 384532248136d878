! Modified Gram-Schmidt with DOT_PRODUCT and NORM2, checked with MATMUL.
module orthogonal
  implicit none
contains
  subroutine factor(q, r)
    real(8), intent(inout) :: q(:, :)
    real(8), intent(out) :: r(:, :)
    integer :: j, k
    r = 0
    do k = 1, size(q, 2)
      r(k, k) = norm2(q(:, k))
      q(:, k) = q(:, k) / r(k, k)
      do j = k + 1, size(q, 2)
        r(k, j) = dot_product(q(:, k), q(:, j))
        q(:, j) = q(:, j) - r(k, j) * q(:, k)
      end do
    end do
  end subroutine
end module

program gram_schmidt
  use orthogonal
  implicit none
  real(8), allocatable :: q(:, :), r(:, :)
  real(8) :: start, total
  integer :: m, n, i, j, round

  m = 500 + command_argument_count()
  n = 200
  allocate (q(m, n), r(n, n))
  start = seconds()
  total = 0
  do round = 1, 20
    forall (i=1:m, j=1:n) q(i, j) = mod(i * j + round, 17) + merge(50, 0, i == j)
    call factor(q, r)
    total = total + sum(abs(matmul(q, r)))
  end do
  print *, seconds() - start, total
contains
  include 'timing.inc'
end program

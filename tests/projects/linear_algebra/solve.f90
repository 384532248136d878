! The system's BLAS and LAPACK: strings, complex results, callbacks and a replaced error handler.
module seen
  integer :: bad_argument = 0
end module

subroutine xerbla(name, position)
  use seen
  character(*) :: name
  integer :: position
  if (name == 'DGESV') bad_argument = position
end subroutine

program solve
  use seen
  implicit none
  real(8) :: a(3, 3), b(3, 3), x(3), values(3), imaginary(3), work(30)
  integer :: pivots(3), info, selected
  logical :: flags(3)
  complex(8), external :: zdotc
  complex, external :: cdotu
  real, external :: snrm2
  real(8), parameter :: matrix(3, 3) = reshape([2, 1, 0, 1, 2, 0, 0, 0, 5], [3, 3])

  call dgemm('N', 'Transpose', 3, 3, 3, 1d0, matrix, 3, matrix, 3, 0d0, b, 3)
  if (any(b /= matmul(matrix, matrix))) error stop 'dgemm'
  if (zdotc(1, [(1d0, 2d0)], 1, [(3d0, 4d0)], 1) /= (11, -2)) error stop 'zdotc'
  if (cdotu(1, [(1., 2.)], 1, [(3., 4.)], 1) /= (-5, 10)) error stop 'cdotu'
  if (abs(snrm2(2, [3., 4.], 1) - 5) > 1e-6) error stop 'snrm2'

  a = matrix
  x = matmul(matrix, [1, 2, 3])
  call dgesv(3, 1, a, 3, pivots, x, 3, info)
  if (info /= 0 .or. any(abs(x - [1, 2, 3]) > 1d-12)) error stop 'dgesv'
  a = matrix
  call dsyev('N', 'U', 3, a, 3, values, work, size(work), info)
  if (info /= 0 .or. any(abs(values - [1, 3, 5]) > 1d-12)) error stop 'dsyev'
  a = matrix
  call dgees('N', 'S', is_large, 3, a, 3, selected, values, imaginary, b, 3, work, size(work), flags, info)
  if (info /= 0 .or. selected /= 2) error stop 'dgees'
  call dgesv(3, 1, a, 2, pivots, x, 3, info)
  if (bad_argument /= 4) error stop 'xerbla'
contains
  logical function is_large(real_part, imaginary_part)
    real(8), intent(in) :: real_part, imaginary_part
    is_large = hypot(real_part, imaginary_part) > 2
  end function
end program

subroutine declarations(dummy)
  integer, parameter :: big = huge(1) + 1, row(2) = [1, 2, 3]
  real, pointer, allocatable :: both(:)
  real(3) :: odd
  integer :: loose(*), twice, a(2), b(2)
  real :: twice
  common /block/ a
  equivalence (a(1), b(2))
  data dummy /1/
end subroutine

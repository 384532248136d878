! flags: -fopenacc
! An item of a PRINT takes a parallel loop, so the statement spans several kernels.
program print_across_kernels
  implicit none
  logical :: mask(4, 3)
  integer :: i
  mask = reshape([(mod(i, 5) < 3, i = 1, 12)], [4, 3])
  !$acc kernels
  print *, 'before', count(mask, 1), 'after'
  print *, count(mask)
  !$acc end kernels
end program

! flags: -fopenacc -fcheck=all
! status: 2
! stderr: At line 18 of file
! stderr: Index 41 of dimension 2 of array 'a' is outside its bounds -3:40
! A check does not keep a loop from running in parallel, and speaks from within a kernel.
program bounds_check
  implicit none
  real, allocatable :: a(:, :)
  integer :: i
  allocate(a(2, -3:40))
  !$acc kernels
  do i = -3, 40
    a(:, i) = i
  end do
  !$acc end kernels
  !$acc parallel loop
  do i = -3, 40
    a(1, i) = a(2, i + 1)
  end do
end program

! flags: -fopenacc -fopenmp
program two_models_on_a_loop
  real :: a(10)
  !$acc parallel loop
  !$omp parallel do
  do i = 1, 10
    a(i) = i
  end do
end program

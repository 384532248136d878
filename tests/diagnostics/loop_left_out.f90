! flags: -fopenmp -fopenacc
! A loop that has an error of its own does not make its nest too shallow as well.
subroutine sweep(field)
  use nowhere, only: mesh
  integer :: field(4, 4), row, column
  !$omp parallel do collapse(2)
  do column = 1, 4
    do row = 1, mesh%rows
      field(row, column) = 1
    end do
  end do
  !$acc parallel loop
  do column = 1, mesh%columns
    field(1, column) = 1
  end do
end subroutine

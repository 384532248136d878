! flags: -fopenmp
! devices: sim
! env: FERROTRAN_HEAP_MB=90000
! status: 2
! stderr: Cannot give the device a heap of 94371840000 bytes (FERROTRAN_HEAP_MB)
program heap_too_large
  implicit none
  integer, allocatable :: list(:)
  integer :: n
  n = 4
  !$omp target private(list) map(n)
  allocate (list(n), source=2)
  n = sum(list)
  deallocate (list)
  !$omp end target
end program

! flags: -fopenacc -fopenmp
! devices: cpu host
! Host threads answer to any device number, as each rank may choose the one of its local number.
program device_by_rank
  use omp_lib
  implicit none
  integer :: a(4), rank, i
  a = 0
  do rank = 0, 5
    !$acc set device_num(rank)
    !$acc parallel loop
    do i = 1, 4
      a(i) = a(i) + i
    end do
    call omp_set_default_device(rank)
    !$omp target teams loop
    do i = 1, 4
      a(i) = a(i) + 1
    end do
  end do
  if (any(a /= [12, 18, 24, 30])) error stop
end program

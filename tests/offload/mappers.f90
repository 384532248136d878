! flags: -fopenmp
! with: vectors.f90
! Default and named mappers from a module file, and clauses with iterators.
program mappers
  use omp_lib
  use vectors, only: vector
  implicit none
  type row
    integer, pointer :: data(:)
  end type
  type(vector) :: a, b
  type(row) :: rows(3)
  integer :: i
  logical :: is_host

  a%length = 4
  b%length = 4
  allocate (a%data(8), b%data(4), source=1)
  !$omp target map(mapper(input), tofrom: b) map(from: is_host)
  is_host = omp_is_initial_device()
  a%data(:a%length) = a%data(:a%length) + b%data(b%length)
  b%data(1) = 7
  !$omp end target
  if (sum(a%data) /= 12 .or. b%data(1) /= merge(7, 1, is_host)) error stop 1

  do i = 1, 3
    allocate (rows(i)%data(i), source=i)
  end do
  !$omp target map(iterator(k = 1:3), tofrom: rows(k)%data)
  do i = 1, 3
    rows(i)%data = 10 * rows(i)%data
  end do
  !$omp end target
  if (any([(sum(rows(i)%data), i = 1, 3)] /= [10, 40, 90])) error stop 2
end program

module vectors
  type vector
    integer :: length
    integer, pointer :: data(:)
  end type
  !$omp declare mapper(vector :: v) map(v, v%data(1:v%length))
  !$omp declare mapper(input: vector :: v) map(to: v%length, v%data(1:v%length))
end module

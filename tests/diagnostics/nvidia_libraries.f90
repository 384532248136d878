subroutine lacks_module
  use cusparse
end subroutine

subroutine lacks_routines(plan, x)
  use cufft
  use cublas
  integer :: plan, status
  real :: x(4)
  external cufftOfOurOwn
  status = cufftXtSetGPUs(plan, 2)
  call cublasSgemmEx(x)
  call cufftOfOurOwn
  call cufft_helper
  call cublasSscal(4, 2.0, x, 1)
end subroutine

subroutine lacks_graphs(graph)
  use cudafor
  integer(8) :: graph
  integer :: status
  status = cudaGraphDestroy(graph)
end subroutine

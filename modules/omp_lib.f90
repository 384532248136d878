! OpenMP's run-time library.
module omp_lib
  use omp_lib_kinds
  implicit none
  include 'omp_lib_routines.inc'
end module

! The kinds and constants of OpenMP's run-time library.
module omp_lib_kinds
  implicit none
  include 'omp_lib_kinds.inc'
end module

!> OpenACC's runtime routines and their constants.
module openacc
  implicit none
  ! The compiler gives `k0`, which depends on its options.
  integer(4), parameter :: acc_handle_kind = k0
  include "openacc_lib.inc"
end module

! OpenACC's runtime routines and their constants.
! Built-in include files are read as free form in any program.

integer(4), parameter :: acc_handle_kind = 4
include "openacc_lib.inc"

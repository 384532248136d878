!> OpenACC's runtime routines and their constants.
module openacc
  implicit none
  include "openacc_lib.h"
end module

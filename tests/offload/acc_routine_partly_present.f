! flags: -fopenacc
! devices: cpu sim cuda
! status: 2
! stderr: acc_copyin: 'the argument of an OpenACC routine' is only partly present on the device: of its 8 bytes, the 4 from offset 0
      program partly
      implicit none
      include "openacc_lib.h"
      real a(3)
      data a /1, 2, 3/
      call acc_copyin(a(1:2))
      call acc_copyin(a(2:3))
      end

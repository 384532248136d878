      SUBROUTINE OLD
      INCLUDE 'absent.h'
      X = = 1
      DT = 1
      END

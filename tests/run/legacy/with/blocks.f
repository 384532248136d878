      BLOCK DATA
      INCLUDE 'limits.inc'
      DOUBLE PRECISION DT
      COMMON /TABLE/ IT(MAXT), DT
      DATA IT, DT /MAXT*7, 2.5D0/
      END

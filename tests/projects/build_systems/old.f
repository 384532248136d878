      INTEGER FUNCTION TWICE(N)
      TWICE = 2 * N
      END

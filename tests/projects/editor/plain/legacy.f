      SUBROUTINE LEGACY                                                 LEG00010
C>    The steps so far.
      INTEGER NSTEPS                                                    LEG00020
      NSTEPS = 1                                                        LEG00030
      WEIGHT = 2 +
     &   N STEPS
      CALL GREET(NSTEPS)
      END

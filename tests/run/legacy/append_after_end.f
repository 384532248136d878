! flags: -std=legacy
C     READS TO THE END OF A FILE, THEN ADDS TO IT WITHOUT A BACKSPACE.
      OPEN (1, STATUS='SCRATCH')
      DO 30 N = 1, 3
      REWIND 1
      K = 0
   10 READ (1, *, END=20) K
      GO TO 10
   20 IF (K .NE. N - 1) STOP 1
      WRITE (1, *) N
   30 CONTINUE
      END

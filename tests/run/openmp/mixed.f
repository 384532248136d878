! flags: -fopenmp
! with: team.c
C     Fixed form, omp_lib.h, and one team shared with C: its loop, its
C     barrier, its critical section and its threadprivate COMMON.
      PROGRAM MIXED
      INCLUDE 'omp_lib.h'
      INTEGER OWNER(8), TOTAL, ME, I
      COMMON /MINE/ ME
C$OMP THREADPRIVATE(/MINE/)
      TOTAL = -1
C$    TOTAL = 0
*$OMP PARALLEL NUM_THREADS(4)
!$OMP+ SHARED(OWNER)
      ME = OMP_GET_THREAD_NUM()
      CALL SHARE(OWNER, TOTAL)
      IF (OWNER(8) .NE. 3) STOP 1
      DO 10 I = 1, 1000
C$OMP CRITICAL (TALLY)
        TOTAL = TOTAL + 1
C$OMP END CRITICAL (TALLY)
   10 CONTINUE
C$OMP END PARALLEL
      IF (ANY(OWNER .NE. [0, 0, 1, 1, 2, 2, 3, 3])) STOP 2
      IF (TOTAL .NE. 8000) STOP 3
      END

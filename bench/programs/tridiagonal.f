C     Heat flow by alternating directions, in FORTRAN 77 with COMMON.
      PROGRAM ADI
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (MAXN = 250)
      COMMON /GRID/ U(MAXN,MAXN), W(MAXN,MAXN), D(MAXN,MAXN), N
      INTEGER*8 I0, I1, IRATE
      N = MAXN - IARGC()
      DO 10 J = 1, N
      DO 10 I = 1, N
         U(I,J) = MOD(I*J, 13)
         D(I,J) = 1 + MOD(I+J, 3) / 10D0
   10 CONTINUE
      CALL SYSTEM_CLOCK(I0, IRATE)
      DO 20 ISTEP = 1, 250
         CALL ROWS
         CALL COLS
   20 CONTINUE
      CALL SYSTEM_CLOCK(I1)
      PRINT *, DBLE(I1 - I0) / IRATE, U(N/2,N/2)
      END

      SUBROUTINE ROWS
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (MAXN = 250)
      COMMON /GRID/ U(MAXN,MAXN), W(MAXN,MAXN), D(MAXN,MAXN), N
      DO 30 I = 1, N
         W(I,1) = 0
         DO 10 J = 2, N
            T = 1 / (1 + D(I,J) * (2 - W(I,J-1)))
            W(I,J) = D(I,J) * T
            U(I,J) = (U(I,J) + D(I,J) * U(I,J-1)) * T
   10    CONTINUE
         DO 20 J = N - 1, 2, -1
            U(I,J) = U(I,J) + W(I,J) * U(I,J+1)
   20    CONTINUE
   30 CONTINUE
      END

      SUBROUTINE COLS
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (MAXN = 250)
      COMMON /GRID/ U(MAXN,MAXN), W(MAXN,MAXN), D(MAXN,MAXN), N
      DO 30 J = 1, N
         W(1,J) = 0
         DO 10 I = 2, N
            T = 1 / (1 + D(I,J) * (2 - W(I-1,J)))
            W(I,J) = D(I,J) * T
            U(I,J) = (U(I,J) + D(I,J) * U(I-1,J)) * T
   10    CONTINUE
         DO 20 I = N - 1, 2, -1
            U(I,J) = U(I,J) + W(I,J) * U(I+1,J)
   20    CONTINUE
   30 CONTINUE
      END

! with: blocks.f
C     COMMON, EQUIVALENCE, DATA, ENTRY AND SEQUENCE ASSOCIATION.
      IMPLICIT REAL*8 (D), LOGICAL (L), CHARACTER*4 (C)
      INCLUDE 'with/limits.inc'
      COMMON /TABLE/ IT(MAXT), DT // IB(2)
      DIMENSION M(2,3), MV(6), CS(3)
      EQUIVALENCE (M, MV), (CS(2)(3:3), C2)
      DATA ((M(I,J), J = 1, 3), I = 1, 2) /1, 2*2, 4, 5, 6/
      DATA CS /'ABCD', 'EFGH', 'IJ'/, MASK /Z'FF00'/, IH /4HWORD/
      AREA(W, H) = W * H + OFFSET
      OFFSET = 1
      IF (AREA(2.0, AREA(1.0, 2.0)) .NE. 7) STOP 1
      IF (MV(2) .NE. 4 .OR. MV(5) .NE. 2) STOP 2
      IF (C2 .NE. 'GHIJ' .OR. MASK .NE. 65280) STOP 3
      IF (IT(MAXT) .NE. 7 .OR. DT .NE. 2.5D0) STOP 4
      WRITE (CW, '(A4)') IH
      IF (CW .NE. 'WORD') STOP 5
      CALL FILL(M(1,2), 3)
      IF (MV(2) .NE. 4 .OR. MV(5) .NE. -3 .OR. MV(6) .NE. 6) STOP 6
      IF (IB(1) .NE. 3) STOP 7
      IF (NEXT() + NEXT() .NE. 3) STOP 8
      IF (RESET(10) .NE. 0.5 .OR. IPEEK() .LT. 2) STOP 9
      CALL JOINED(CS)
      END

      SUBROUTINE FILL(K, N)
      DIMENSION K(*)
      COMMON NFILL
      DO 10 I = 1, N
   10 K(I) = -I
      NFILL = N
      END

      FUNCTION NEXT()
      SAVE
      DATA KOUNT /0/
      KOUNT = KOUNT + 1
      ENTRY IPEEK()
      NEXT = KOUNT
      RETURN
      ENTRY RESET(K)
      KOUNT = K
      RESET = 0.5
      END

      SUBROUTINE JOINED(HALVES)
      CHARACTER*6 HALVES(2)
      IF (HALVES(2) .NE. 'GHIJ') STOP 10
      END

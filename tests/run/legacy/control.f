C     EVERY KIND OF BRANCH, AND THE LOOPS THAT LATER STANDARDS DELETED.
      PROGRAM FLOW
      N = 0
      DO 10 I = 1, 3
      DO 10 J = 1, I
   10 N = N + J
      IF (N .NE. 10 .OR. I .NE. 4) STOP 1
      DO 20 I = 5, 1
      STOP 2
   20 CONTINUE
      IF (I - 5) 901, 30, 901
   30 GO TO (901, 40), I - 3
      STOP 3
   40 GO TO (901, 901), I
      ASSIGN 50 TO K
      GO TO K, (901, 50)
   50 T = 0
      DO 60 X = 0.5, 2.0, 0.5
   60 T = T + X
      IF (T .NE. 5.0) STOP 4
C     AN EXTENDED RANGE LEAVES THE LOOP AND COMES BACK.
      N = 0
      DO 80 I = 1, 4
      GO TO 100
   70 N = N + 1
   80 CONTINUE
      GO TO 110
  100 N = N + 10 * I
      GO TO 70
  110 IF (N .NE. 104) STOP 5
      CALL PICK(2, *901, *120)
      STOP 6
  120 CALL PICK(3, *901, *901)
C     BLANKS MEAN NOTHING, AND KEYWORDS ARE NOT RESERVED.
      DO 130 I = 1.5
      I F (D O 1 3 0 I .NE. 1.5) S T O P 7
      ASSIGN 140 TO K
      PRINT K, 'DONE'
  140 FORMAT (5H(A,B), 1X, A)
      STOP
  901 STOP 8
      END

      SUBROUTINE PICK(N, *, *)
      RETURN N
      END

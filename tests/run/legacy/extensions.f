! env: FERROTRAN_TEST_WORD=lamp
C     THE EXTENSIONS THAT OLD PROGRAMS RELY ON.
      PARAMETER N = 3, HALF = 0.5
      BYTE B
      INTEGER*2 SHORT$
      COMPLEX*16 Z
      CHARACTER*8 WORD
      REAL GRID(N), VIEW(2), TIMES(2)
      INTEGER FORM(3), INIT(2) /4, 5/
      POINTER (IP, VIEW)
      DATA FORM /4HSKIP, 4H(I2,, 4H1H!)/
      B = 127
      SHORT$ = B + N
      IF (SHORT$ .NE. 130 .OR. INIT(2) * HALF .NE. 2.5) STOP 1
      GRID = 0
      IP = LOC(GRID(2))
      VIEW(2) = 9
      IF (GRID(3) .NE. 9) STOP 2
      IP = MALLOC(8)
      VIEW = 1
      CALL FREE(IP)
      Z = DCMPLX(3, 4)
      IF (CDABS(Z) .NE. 5 .OR. DIMAG(DCONJG(Z)) .NE. -4) STOP 3
      IF (XOR(LSHIFT(N, 2), O'17') .NE. 3) STOP 4
      WRITE (WORD, FORM(2)) 42
      IF (WORD .NE. '42!' .OR. LNBLNK(WORD) .NE. 3) STOP 5
      CALL GETENV('FERROTRAN_TEST_WORD', WORD)
      PRINT '(A,$)', WORD(1:4)
      PRINT '(I2,$)', 1, 2
      CALL GETARG(1, WORD)
      IF (IARGC() .NE. 0 .OR. WORD .NE. ' ') STOP 6
      DO 10 I = 1, N
   10 UNSET = UNSET + GRID(I)
      IF (UNSET .NE. 9) STOP 10
      CALL DTIME(TIMES)
      IF (ETIME(TIMES) .LT. 0) STOP 7
      INIT = TRANSFER(FORM, INIT, 2)
      IF (INIT(2) .NE. FORM(2)) STOP 9
      CALL FLUSH(6)
      CALL SYSTEM('echo " shell"')
      CALL EXIT(0)
      STOP 8
      END

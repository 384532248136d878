      STRUCTURE /PAIR/
      ENCODE (8, 10, TEXT) I
      END

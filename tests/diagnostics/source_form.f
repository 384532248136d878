! flags: -fbackslash
      PRINT *, 'THIS STRING RUNS PAST THE LAST COLUMN THAT FIXED FORM READS'
      PRINT *, '\x4', '\u20AC'
program free_form

! OpenMP's run-time library, for INCLUDE or #include in either form.
      include 'omp_lib_kinds.inc'
      include 'omp_lib_routines.inc'

//! Fortran statements and directives to a syntax tree.

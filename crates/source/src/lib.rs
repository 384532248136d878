//! Fortran source bytes to normalised statements, with a source map and diagnostics.

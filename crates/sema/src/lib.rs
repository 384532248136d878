//! Names, types and constants: a syntax tree to a fully explicit typed program.

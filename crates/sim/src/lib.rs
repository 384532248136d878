//! A simulator that executes PTX text.

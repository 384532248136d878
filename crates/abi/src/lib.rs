//! Layouts and runtime signatures shared by the compiler and its runtime.

//! Low-level IR to LLVM IR, and LLVM IR to objects.

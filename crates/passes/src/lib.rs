//! High-level IR to low-level IR.

//! Low-level IR to PTX text.

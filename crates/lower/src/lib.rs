//! A typed program to high-level IR.

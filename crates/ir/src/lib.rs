//! The intermediate representation: types, ops, regions, builder, text form and verifier.

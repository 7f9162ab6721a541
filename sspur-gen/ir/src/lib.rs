//! The intermediate representation, and lowering to it.

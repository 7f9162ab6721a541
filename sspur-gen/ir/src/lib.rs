//! The intermediate representation, and lowering to it.

pub mod code;
mod definition;
mod unit;

pub use definition::{Claim, Definition, DefinitionKind, Lowered, Main, Place, Subject};
pub use unit::{Damaged, Proofs, Role, Unit, decode, encode};

//! The intermediate representation, and lowering to it.

pub mod code;
mod definition;
pub mod entry;
pub mod exports;
mod lower;
mod symbols;
mod unit;

pub use definition::{Claim, Definition, DefinitionKind, Lowered, Main, Place, Subject};
pub use lower::{DebugSource, Options, lower};
pub use unit::{Damaged, Proofs, Role, Unit, decode, encode};

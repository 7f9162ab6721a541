//! The intermediate representation, and lowering to it.

pub mod code;
mod definition;
mod edit;
pub mod entry;
pub mod exports;
pub mod instances;
mod lower;
mod positions;
pub mod primitive;
mod print;
mod repetition;
mod scalars;
mod symbols;
mod unit;
mod validate;

pub use definition::{Claim, Definition, DefinitionKind, Lowered, Main, Place, Subject};
pub use lower::{DebugSource, Options, lower};
pub use positions::Positions;
pub use print::print;
pub use repetition::Repetition;
pub use unit::{Damaged, Proofs, Role, Unit, decode, encode};
pub use validate::{Invalid, validate};

//! The fast code generator: turns a unit's IR into an ELF object, through Cranelift.
//!
//! The object links with those of the C compiler, since both follow the C calling convention and
//! name things alike. Its bytes depend on the IR alone, and never on the machine's processor.

mod calls;
mod division;
mod elf;
mod function;
mod inline;
mod operand;
mod operations;
mod places;
mod sites;
mod unit;
mod x86_64;

pub use sites::lines_object;
pub use x86_64::IS_SUPPORTED;

use smol_str::SmolStr;
use sspur_ir::{Proofs, Unit, primitive};
use std::ops::Range;
use std::time::Instant;

pub struct Generated {
    pub object: Vec<u8>,
    /// When each function was worked on, by symbol and in order.
    pub times: Vec<(SmolStr, Range<Instant>)>,
    /// The symbols of the callee and the caller, for each call that was inlined.
    pub inlined: Vec<(SmolStr, SmolStr)>,
}

/// A fault of the compiler, or a function past a limit of Cranelift's.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot set up Cranelift: {0}")]
    Target(String),
    #[error("cannot compile {symbol}: {cause}")]
    Function { symbol: String, cause: String },
    #[error("cannot write the object: {0}")]
    Object(#[from] object::write::Error),
    #[error("cannot write the unwind table: {0}")]
    UnwindTable(#[from] cranelift_codegen::gimli::write::Error),
}

/// The object for `unit`, without the checks that `proofs` lists. It recurses as deeply as the source nests.
pub fn generate(unit: &Unit, proofs: &Proofs) -> Result<Generated, Error> {
    unit::compile(&primitive::expand(unit, proofs), unit.keeps_frames)
}

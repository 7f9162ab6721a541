//! Proves and verifies with Z3. Built without libz3, the same calls use intervals alone.

mod serve;
#[cfg(libz3)]
mod solver;
mod stack;
#[cfg(libz3)]
mod translate;

pub use serve::serve;
#[cfg(libz3)]
pub use solver::{prove, verifying, version};
pub use stack::on_large_stack;
#[cfg(not(libz3))]
pub use without_libz3::{prove, verifying, version};

#[cfg(not(libz3))]
mod without_libz3 {
    use sspur_smt::{Outcome, Solver};
    use std::io;

    pub fn prove(unit: &sspur_ir::Unit) -> io::Result<Outcome> {
        Ok(sspur_smt::prove_by_intervals(unit))
    }

    pub fn verifying<T>(work: impl FnOnce(Option<&mut dyn Solver>) -> T) -> io::Result<T> {
        Ok(work(None))
    }

    pub fn version() -> Option<&'static str> {
        None
    }
}

//! Proves and verifies with Z3. Built without libz3, the same calls use intervals alone.

#[cfg(libz3)]
mod solver;
#[cfg(libz3)]
mod translate;

#[cfg(libz3)]
pub use solver::{prove, verify, version};
#[cfg(not(libz3))]
pub use without_libz3::{prove, verify, version};

#[cfg(not(libz3))]
mod without_libz3 {
    pub use sspur_smt::prove_by_intervals as prove;

    pub fn verify(code: &sspur_ir::code::Code) -> Vec<sspur_smt::Verdict> {
        sspur_smt::verify(code, None)
    }

    pub fn version() -> Option<&'static str> {
        None
    }
}

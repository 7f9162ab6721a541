//! IR to C, and the C toolchain.

pub mod c;
pub mod harness;
pub mod runtime;
pub mod toolchain;

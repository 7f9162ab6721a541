//! IR to C, and the C toolchain.

pub mod toolchain;

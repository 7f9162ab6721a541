//! IR to C, and the C toolchain.

//! The prover on hand-built and random IR, with the real Z3 if this was built with it.

mod build;
mod cases;
mod interpret;
mod random;
mod scale;

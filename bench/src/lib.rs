//! Workload generators and benchmarks.

pub mod big;
mod error;
mod random;

pub use error::Error;

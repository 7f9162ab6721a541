//! Workload generators and benchmarks.

pub mod big;
pub mod differential;
pub mod editor;
mod error;
pub mod measure;
mod random;
pub mod servers;

pub use error::Error;

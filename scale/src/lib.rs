//! Scale tests: compiles a template at several sizes and fits how each counter of work grows.

mod fit;
mod render;
mod run;

pub use fit::Growth;
pub use run::{Phase, Series, Test};

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("{}:{line}: {problem}", path.display())]
    Template {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{} does not compile at N = {size}:\n{output}", path.display())]
    Compile {
        path: PathBuf,
        size: u32,
        output: String,
    },
    #[error("cannot run the scale test: {0}")]
    Io(#[from] io::Error),
}

//! Shows where a build's time went, down to the function.
//!
//! The executor records every node. A build with `--insights` also leaves a [`profile`] beside
//! each object. [`Insights::load`] joins the two, and the other modules show the result.

mod analysis;
mod bottlenecks;
mod catalogue;
pub mod chrome;
mod functions;
pub mod html;
mod model;
pub mod profile;
pub mod text;
mod time_traces;

pub use bottlenecks::{Bottleneck, Thresholds};
pub use catalogue::{Catalogue, Definition, Profiling, Tiered};
pub use model::{
    Function, IdleCause, Inlinee, Insights, KindTotal, Ranked, State, Step, TimeTraces,
};

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Record(#[from] sspur_exec::RecordError),
    #[error("cannot run {}: {source}", program.display())]
    Start { program: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

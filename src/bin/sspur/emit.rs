//! `sspur emit`, by which another executor runs an `emit` node.

use crate::failure::{Failure, Outcome};
use sspur_gen::nodes::emit::{ProofSource, emit_file};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Emit {
    /// The unit's IR
    unit: PathBuf,
    /// Where to write its C
    output: PathBuf,
    /// Leave out the checks that FILE lists as proved
    #[arg(long, value_name = "FILE")]
    proofs: Option<PathBuf>,
    /// Leave out the checks that intervals settle
    #[arg(long, conflicts_with = "proofs")]
    intervals: bool,
}

impl Emit {
    pub fn execute(self) -> Outcome {
        let proofs = match self.proofs {
            Some(file) => ProofSource::File(file),
            None if self.intervals => ProofSource::Intervals,
            None => ProofSource::None,
        };
        emit_file(&self.unit, &proofs, &self.output).map_err(Failure::new)
    }
}

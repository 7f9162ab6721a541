//! `sspur emit` and `sspur codegen`, by which another executor runs the nodes of those names.

use crate::failure::{Failure, Outcome};
use sspur_gen::nodes::generate::{Generator, Job, ProofSource};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Emit {
    /// The unit's IR
    unit: PathBuf,
    /// Where to write its code
    output: PathBuf,
    /// Leave out the checks that FILE lists as proved
    #[arg(long, value_name = "FILE")]
    proofs: Option<PathBuf>,
    /// Leave out the checks that intervals settle
    #[arg(long, conflicts_with = "proofs")]
    intervals: bool,
}

#[derive(clap::Args)]
pub struct Codegen {
    #[command(flatten)]
    files: Emit,
    /// Write the time of each function beside the object
    #[arg(long)]
    profile: bool,
}

impl Emit {
    pub fn execute(self) -> Outcome {
        self.run(Generator::C)
    }

    fn run(self, generator: Generator) -> Outcome {
        let proofs = match self.proofs {
            Some(file) => ProofSource::File(file),
            None if self.intervals => ProofSource::Intervals,
            None => ProofSource::None,
        };
        let job = Job { generator, proofs };
        job.run_on_file(&self.unit, &self.output)
            .map_err(Failure::new)
    }
}

impl Codegen {
    pub fn execute(self) -> Outcome {
        self.files.run(Generator::Cranelift {
            profile: self.profile,
        })
    }
}

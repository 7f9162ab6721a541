//! The work of an `emit` or `codegen` node, which runs the same in this process and as a command.

use crate::session::stack::Stacks;
use crate::session::{files, outputs};
use sspur_ir::{Damaged, Proofs, Unit};
use sspur_smt::Tally;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Where a generator learns which checks cannot fail.
#[derive(Clone, Debug)]
pub enum ProofSource {
    None,
    Intervals,
    File(PathBuf),
}

#[derive(Clone, Copy, Debug)]
pub enum Generator {
    /// Writes C.
    C,
    /// Writes an object and, with `profile`, the time of each function beside it.
    Cranelift { profile: bool },
}

/// What to do with a unit's IR.
#[derive(Clone, Debug)]
pub struct Job {
    pub generator: Generator,
    pub proofs: ProofSource,
}

#[derive(Debug, thiserror::Error)]
pub enum GenerateError {
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{}: {source}", path.display())]
    Damaged { path: PathBuf, source: Damaged },
    #[error("{}: {source}", path.display())]
    Cranelift {
        path: PathBuf,
        source: sspur_cranelift::Error,
    },
    #[error(transparent)]
    Profile(#[from] sspur_insights::Error),
    #[error("{} is an input; choose another output", .0.display())]
    OutputIsInput(PathBuf),
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}

impl Job {
    /// Generates the code of the unit in the file `unit`.
    pub fn run_on_file(&self, unit: &Path, output: &Path) -> Result<(), GenerateError> {
        if files::is_same_file(unit, output)
            || matches!(&self.proofs, ProofSource::File(file) if files::is_same_file(file, output))
            || outputs::refuse_source(output).is_err()
        {
            return Err(GenerateError::OutputIsInput(output.into()));
        }
        let work = || self.run(unit, &read(unit)?, output).map(drop);
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .stack_size(Stacks::for_jobs(1).bytes)
                .spawn_scoped(scope, work);
            thread
                .map_err(GenerateError::Thread)?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Generates the code of `ir`, which is the contents of `path`, and says what intervals settled.
    pub(crate) fn run(
        &self,
        path: &Path,
        ir: &[u8],
        output: &Path,
    ) -> Result<Tally, GenerateError> {
        let started = Instant::now();
        let unit = Unit::decode(ir).map_err(|source| GenerateError::Damaged {
            path: path.into(),
            source,
        })?;
        let (proofs, tally) = match &self.proofs {
            ProofSource::None => Default::default(),
            ProofSource::Intervals => {
                let outcome = sspur_smt::prove_by_intervals(&unit);
                (outcome.proofs, outcome.tally)
            }
            ProofSource::File(path) => {
                let proofs =
                    Proofs::decode(&read(path)?).map_err(|source| GenerateError::Damaged {
                        path: path.clone(),
                        source,
                    })?;
                (proofs, Tally::default())
            }
        };
        let code = match self.generator {
            Generator::C => sspur_native::c::emit(&unit, &proofs).into_bytes(),
            Generator::Cranelift { profile } => {
                let generated = sspur_cranelift::generate(&unit, &proofs);
                let generated = generated.map_err(|source| GenerateError::Cranelift {
                    path: path.into(),
                    source,
                })?;
                if profile {
                    sspur_insights::profile::save(
                        output,
                        started,
                        generated.times,
                        generated.inlined,
                    )?;
                }
                generated.object
            }
        };
        std::fs::write(output, code).map_err(|source| GenerateError::File {
            path: output.into(),
            source,
        })?;
        Ok(tally)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, GenerateError> {
    std::fs::read(path).map_err(|source| GenerateError::File {
        path: path.into(),
        source,
    })
}

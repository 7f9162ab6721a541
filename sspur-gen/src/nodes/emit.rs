//! The work of an `emit` node, which runs the same in this process and as a command.

use crate::session::stack::Stacks;
use crate::session::{files, outputs};
use sspur_ir::{Damaged, Proofs, Unit};
use sspur_smt::Tally;
use std::io;
use std::path::{Path, PathBuf};

/// Where an `emit` node learns which checks cannot fail.
#[derive(Clone, Debug)]
pub enum ProofSource {
    None,
    Intervals,
    File(PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub enum EmitError {
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{}: {source}", path.display())]
    Damaged { path: PathBuf, source: Damaged },
    #[error("{} is an input; choose another output", .0.display())]
    OutputIsInput(PathBuf),
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}

/// Writes the C of the unit in the file `unit`.
pub fn emit_file(unit: &Path, proofs: &ProofSource, output: &Path) -> Result<(), EmitError> {
    if files::is_same_file(unit, output)
        || matches!(proofs, ProofSource::File(file) if files::is_same_file(file, output))
        || outputs::refuse_source(output).is_err()
    {
        return Err(EmitError::OutputIsInput(output.into()));
    }
    let work = || emit(unit, &read(unit)?, proofs, output).map(drop);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(Stacks::for_jobs(1).bytes)
            .spawn_scoped(scope, work);
        thread
            .map_err(EmitError::Thread)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Writes the C of `ir`, which is the contents of `path`, and says what intervals settled.
pub(crate) fn emit(
    path: &Path,
    ir: &[u8],
    proofs: &ProofSource,
    output: &Path,
) -> Result<Tally, EmitError> {
    let unit = Unit::decode(ir).map_err(|source| EmitError::Damaged {
        path: path.into(),
        source,
    })?;
    let (proofs, tally) = match proofs {
        ProofSource::None => Default::default(),
        ProofSource::Intervals => {
            let outcome = sspur_smt::prove_by_intervals(&unit);
            (outcome.proofs, outcome.tally)
        }
        ProofSource::File(path) => {
            let proofs = Proofs::decode(&read(path)?).map_err(|source| EmitError::Damaged {
                path: path.clone(),
                source,
            })?;
            (proofs, Tally::default())
        }
    };
    std::fs::write(output, sspur_native::c::emit(&unit, &proofs)).map_err(|source| {
        EmitError::File {
            path: output.into(),
            source,
        }
    })?;
    Ok(tally)
}

fn read(path: &Path) -> Result<Vec<u8>, EmitError> {
    std::fs::read(path).map_err(|source| EmitError::File {
        path: path.into(),
        source,
    })
}

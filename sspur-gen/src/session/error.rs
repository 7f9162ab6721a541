//! The ways in which a build can end early.

use sspur_exec::Outcome;
use sspur_native::toolchain::ToolchainError;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// From finding and reading packages.
    #[error("{cause}")]
    Package {
        cause: Box<dyn std::error::Error + Send + Sync>,
        exit_code: u8,
    },
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error(transparent)]
    Executor(#[from] sspur_exec::Error),
    #[error(transparent)]
    Store(#[from] sspur_exec::store::StoreError),
    #[error(transparent)]
    Order(#[from] sspur_order::Error),
    /// Its diagnostics have been passed on already.
    #[error("the source has errors")]
    Source,
    /// The failed command has been shown to the observer already.
    #[error("the native build failed")]
    Build(Outcome),
    #[error("{}: no 'main' function, so there is no program to write to {}", source_file.display(), output.display())]
    NothingToBuild {
        source_file: PathBuf,
        output: PathBuf,
    },
    #[error("{}: 'main' must take no parameters", .0.display())]
    MainHasParameters(PathBuf),
    #[error("{}: no pub function can be called from C{reasons}", source_file.display())]
    NothingToExport {
        source_file: PathBuf,
        reasons: String,
    },
    #[error("a library is made with {0}, which is not on PATH; install binutils")]
    NoBinutils(&'static str),
    #[error("{} is in the way, and is not the output of an earlier build; move it, or choose another output with -o", .0.display())]
    NotOurs(PathBuf),
    #[error("{} is an input of this build; choose another output", .0.display())]
    OutputIsInput(PathBuf),
    #[error("{} is source code, which no output replaces; choose another output", .0.display())]
    OutputIsSource(PathBuf),
    #[error("{} may be an input of the build that failed, so it is kept; choose another output", .0.display())]
    OutputMayBeInput(PathBuf),
    #[error("{} is a library, a program or a graph, which no report replaces; choose another output", .0.display())]
    OutputIsNoReport(PathBuf),
    #[error("{} is named for two outputs; choose another output", .0.display())]
    OutputTwice(PathBuf),
    #[error("interrupted")]
    Interrupted { signal: i32 },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot {action}: {source}")]
    System {
        action: &'static str,
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
        move |source| Error::Write {
            path: path.into(),
            source,
        }
    }

    pub(crate) fn trying(action: &'static str) -> impl Fn(io::Error) -> Error {
        move |source| Error::System { action, source }
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Error::NothingToBuild { .. }
            | Error::NotOurs(_)
            | Error::OutputIsSource(_)
            | Error::OutputMayBeInput(_)
            | Error::OutputIsNoReport(_)
            | Error::OutputTwice(_)
            | Error::OutputIsInput(_) => 2,
            Error::Build(outcome) => outcome.exit_code(),
            Error::Package { exit_code, .. } => *exit_code,
            Error::Interrupted { signal } => Outcome::Interrupted(*signal).exit_code(),
            _ => 1,
        }
    }
}

//! What can go wrong while generating or measuring, and the file write and the command run that report it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io};

/// A failure of a generator or a benchmark.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the model trapped in {function}: {cause}")]
    Model {
        function: String,
        cause: &'static str,
    },
    #[error("the package is too small: its tests reach no function that can be edited")]
    NothingToEdit,
    #[error("{command} {problem}")]
    Command { command: String, problem: String },
}

impl Error {
    /// Names the file that an I/O error is about.
    pub fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        |source| Error::Io {
            path: path.into(),
            source,
        }
    }
}

/// Writes a file, making its folder first.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
    }
    fs::write(path, text).map_err(Error::at(path))
}

/// Runs a command that has to succeed, and gives what it printed.
pub(crate) fn succeed(command: &mut Command) -> Result<String, Error> {
    let output = command.output().map_err(Error::at(command.get_program()))?;
    stdout_of(command, output)
}

/// What a finished command printed, or its failure.
pub(crate) fn stdout_of(command: &Command, output: Output) -> Result<String, Error> {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    Err(Error::Command {
        command: format!("{command:?}"),
        problem: format!("ended with {}:\n{stdout}{stderr}", output.status),
    })
}

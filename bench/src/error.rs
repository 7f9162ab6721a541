//! What can go wrong while generating or measuring, and the file write that reports it.

use std::path::{Path, PathBuf};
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
}

impl Error {
    pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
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

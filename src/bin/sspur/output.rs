//! Writes results to the standard streams and to files.

use crate::failure::{Failure, Outcome};
use std::io::{self, Write};
use std::path::Path;

/// Writes to standard output. A reader that has gone away is no error.
pub fn print(text: impl AsRef<[u8]>) -> Outcome {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, whose own failures have nowhere to go.
pub fn complain(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Replaces a file, whole or not at all.
pub fn save(path: &Path, bytes: &[u8]) -> Outcome {
    Ok(sspur_gen::session::outputs::write_output(path, bytes)?)
}

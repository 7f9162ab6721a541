//! `.ninja_log` and `.ninja_deps`, written as Ninja 1.13 writes them.
//!
//! No build of ours goes by them. They are for timing tools, for Meson, which looks for them before
//! it removes dead outputs, and for Ninja itself when someone goes back to it.

mod commands;
mod deps;

pub use commands::{CommandLog, Entry};
pub use deps::DepsLog;

use std::path::Path;
use std::{fs, io};

/// Ninja rewrites a log that has this many records for each output.
const MOST_RECORDS_PER_OUTPUT: usize = 3;

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let fresh = path.with_extension("recompact");
    fs::write(&fresh, bytes)?;
    fs::rename(fresh, path)
}

fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    io::Write::write_all(&mut fs::File::options().append(true).open(path)?, bytes)
}

//! Records which functions a binary calls, and has the linker put them first so that they share few pages.

mod list;
#[cfg(feature = "record")]
mod names;
#[cfg(feature = "record")]
mod process;
#[cfg(feature = "record")]
mod record;
#[cfg(feature = "record")]
mod symbols;

pub use list::{Function, List};
#[cfg(feature = "record")]
pub use record::{Recording, record};
#[cfg(feature = "record")]
pub use symbols::unmatched;

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("{}:{line}: {problem}", path.display())]
    List {
        path: PathBuf,
        line: usize,
        problem: &'static str,
    },
    #[error("{} is not an ELF program: {}", .0.display(), .1)]
    NotElf(PathBuf, String),
    #[error("{} is stripped, so its functions have no names; build it with its symbol table", .0.display())]
    Stripped(PathBuf),
    #[error("cannot run {}: {}", .0.display(), .1)]
    Start(PathBuf, io::Error),
    #[error("this system forbids tracing a child process with ptrace, which recording needs: {0}")]
    Forbidden(io::Error),
    #[error("cannot trace the program: {0}")]
    Trace(io::Error),
}

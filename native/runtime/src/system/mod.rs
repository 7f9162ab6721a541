//! The edges of a program: how it starts, its output, externs, files and processes. This file holds
//! the wording of the errors that system calls give.

pub mod children;
pub mod compression;
pub mod crypto;
pub mod data_files;
pub mod db;
pub mod entry;
pub mod ffi;
pub mod file;
pub mod harness;
pub mod host;
pub mod http;
pub mod output;
pub mod paths;
pub mod process;

use std::fmt::{self, Display};
use std::io;

use crate::memory;
use crate::values::{Str, W, res};

/// Why a call failed: what follows the path in its error.
enum Reason {
    Os(io::Error),
    Other(&'static str),
}

type Outcome<T = W> = Result<T, Reason>;

const INVALID_UTF8: Reason = Reason::Other("invalid UTF-8");

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Reason {
        Reason::Os(error)
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Reason::Other(reason) => reason,
            Reason::Os(error) => match error.raw_os_error() {
                Some(libc::ENOENT) => "not found",
                Some(libc::EACCES | libc::EPERM) => "permission denied",
                Some(libc::EISDIR) => "is a directory",
                Some(libc::ENOTDIR) => "not a directory",
                Some(libc::EEXIST) => "already exists",
                Some(libc::ENOTEMPTY) => "directory not empty",
                // The one input that `std` refuses without asking the system is text with a NUL.
                None if error.kind() == io::ErrorKind::InvalidInput => "invalid path",
                number => return write!(f, "os error {}", number.unwrap_or(libc::EIO)),
            },
        })
    }
}

/// The `Res` of a call whose failure concerns `path`.
fn about(path: Str, outcome: Outcome) -> W {
    res(outcome.map_err(|reason| format!("{}: {reason}", path.as_str())))
}

/// Makes system calls on `path`, parked so that no collection interrupts them.
fn on_path<T: Send>(path: Str, mut call: impl FnMut(&str) -> T + Send) -> T {
    let path = path.as_str();
    memory::parked(move || call(path))
}

fn text(bytes: &[u8]) -> Outcome {
    str::from_utf8(bytes)
        .map(|text| Str::new(text).word())
        .map_err(|_| INVALID_UTF8)
}

fn bytes_to_write(numbers: crate::collections::list::List) -> Outcome<Vec<u8>> {
    crate::collections::list::bytes::narrow(numbers).map_err(|_| Reason::Other("byte out of range"))
}

/// The text of a line that was read with its ending, or `None` if nothing was left to read.
fn line(read: &[u8]) -> Outcome<Option<W>> {
    let line = read.strip_suffix(b"\n").unwrap_or(read);
    (!read.is_empty())
        .then(|| text(line.strip_suffix(b"\r").unwrap_or(line)))
        .transpose()
}

fn lines(read: &[u8]) -> Outcome {
    let lines = read
        .split_inclusive(|&byte| byte == b'\n')
        .filter_map(|read| line(read).transpose());
    lines
        .collect::<Outcome<crate::collections::list::List>>()
        .map(crate::collections::list::List::word)
}

//! Decides which files a command's outputs may replace.

use super::{Error, Session, files};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The files of a package besides its source.
pub const MANIFEST: &str = "sspur.toml";
pub(crate) const LOCK: &str = "sspur.lock";
pub(crate) const PINS: &str = "sspur.pins";

/// How much of a file is read to tell what it is.
const HEAD_BYTES: u64 = 4096;

/// Writes an output that the user named, unless it is a source file.
pub fn write_output(output: &Path, bytes: &[u8]) -> Result<(), Error> {
    refuse_source(output)?;
    files::write_named(output, bytes, files::DATA).map_err(Error::writing(output))
}

impl Session {
    /// As [`Session::refuse_input`], for `--stats`, `--junit`, `--html` and `--trace`.
    pub fn refuse_input_for_report(&self, output: &Path) -> Result<(), Error> {
        self.refuse_input(output)?;
        refuse_build_file(output)
    }

    /// Marks a file as an input, whether or not the command gets as far as reading it.
    pub fn protect(&mut self, input: &Path) {
        self.protected.push(input.into());
    }

    /// Fails if writing to `output` would destroy a source, an input or another of this command's
    /// outputs. Call it once for each output.
    pub fn refuse_input(&self, output: &Path) -> Result<(), Error> {
        if output.exists() && !output.is_file() {
            return Ok(());
        }
        let mut protected = self.protected.iter().chain([&self.executable]);
        if self.observed.has_file(output) || protected.any(|it| files::is_same_file(it, output)) {
            return Err(Error::OutputIsInput(output.into()));
        }
        if files::standard_stream(output).is_some() {
            return Ok(());
        }
        refuse_source(output)?;
        let file = files::destination(output).map_err(Error::writing(output))?;
        // `insights` and `graph why` read the executor's records.
        if file.iter().any(|part| part == sspur_exec::STATE_DIR) {
            return Err(Error::OutputIsInput(output.into()));
        }
        match self.outputs.borrow_mut().insert(file) {
            true => Ok(()),
            false => Err(Error::OutputTwice(output.into())),
        }
    }
}

/// Fails if a report, which is text, would replace a library, a program or a saved graph. The build
/// may use such a file even though this command never reads it.
fn refuse_build_file(output: &Path) -> Result<(), Error> {
    let is_report = |head: &[u8]| {
        let text = String::from_utf8_lossy(head);
        let is_graph =
            text.starts_with('{') && text.contains("\"version\"") && text.contains("\"nodes\"");
        !head.contains(&0) && !head.starts_with(b"!<") && !is_graph
    };
    let is_file = output.is_file() && files::standard_stream(output).is_none();
    match is_file && !holds(output, is_report) {
        true => Err(Error::OutputIsNoReport(output.into())),
        false => Ok(()),
    }
}

/// Fails if `output` is named as a package's own files are. That happens when a flag's value is
/// left out in front of FILE.
pub(crate) fn refuse_source(output: &Path) -> Result<(), Error> {
    let is_source = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "ssp")
            || [MANIFEST, LOCK, PINS]
                .iter()
                .any(|name| path.ends_with(name))
    };
    match is_source(output) || files::destination(output).is_ok_and(|real| is_source(&real)) {
        true => Err(Error::OutputIsSource(output.into())),
        false => Ok(()),
    }
}

/// Guards a path that the user did not name. It must be free, or hold an empty file or one whose
/// first bytes pass `is_ours`. A link is never ours.
pub(crate) fn refuse_foreign(path: &Path, is_ours: impl Fn(&[u8]) -> bool) -> Result<(), Error> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(found) if found.is_file() && holds(path, is_ours) => Ok(()),
        Ok(_) => Err(Error::NotOurs(path.into())),
    }
}

/// Guards `--stats` after a failure, when the command may not have found all its inputs: only
/// earlier statistics are replaced.
pub fn refuse_all_but_json(output: &Path) -> Result<(), Error> {
    let is_file = output.is_file() && files::standard_stream(output).is_none();
    match is_file && !holds(output, |head| head.starts_with(b"{")) {
        true => Err(Error::OutputMayBeInput(output.into())),
        false => Ok(()),
    }
}

fn holds(file: &Path, is_ours: impl Fn(&[u8]) -> bool) -> bool {
    let mut head = Vec::new();
    let read: io::Result<_> =
        File::open(file).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    read.is_ok() && (head.is_empty() || is_ours(&head))
}

/// Whether these are the first bytes of an ELF file of type `ET_EXEC` or `ET_DYN`.
pub(crate) fn is_program(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF") && matches!(head.get(16..18), Some([2 | 3, 0]))
}

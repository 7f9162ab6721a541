//! Asks `sspur-z3` about definitions outside a build, and keeps its answers in the store.

use crate::front::Code;
use crate::{Error, Session};
use sspur_graph::{Digest, Tool};
use sspur_ir::{Damaged, Proofs, Role, Unit};
use sspur_smt::Verdict;
use std::io;
use std::path::Path;
use std::process::Command;

/// For each definition, a verdict on each of its checks.
pub(super) fn verdicts(
    session: &Session,
    worker: &Path,
    code: &Code,
) -> Result<Vec<Vec<Verdict>>, Error> {
    let parts = (0..code.definitions.len()).map(|index| code.bytes(index));
    sspur_ir::decode(&mut &ask(session, worker, &["--verify"], parts)?[..]).map_err(unreadable)
}

/// What a build would prove of these encoded definitions.
pub(super) fn proofs<'a>(
    session: &Session,
    worker: &Path,
    parts: impl Iterator<Item = &'a [u8]>,
) -> Result<Proofs, Error> {
    Proofs::decode(&ask(session, worker, &[], parts)?).map_err(unreadable)
}

fn unreadable(damaged: Damaged) -> Error {
    Error::trying("read the answers of sspur-z3")(io::Error::other(damaged))
}

fn ask<'a>(
    session: &Session,
    worker: &Path,
    flags: &[&str],
    parts: impl Iterator<Item = &'a [u8]>,
) -> Result<Vec<u8>, Error> {
    let mut unit = Vec::new();
    parts.for_each(|part| Unit::append(&mut unit, Role::Member, part));
    let tool = Tool {
        path: Some(worker.to_string_lossy().into()),
        ..Tool::default()
    };
    let identity = sspur_exec::identify("sspur-z3", &tool, Path::new("/"), &session.store)?.digest;
    let key = (identity, flags, Digest::of(&unit));
    if let Some(answers) = session.reuse.then(|| session.recall(&key)).flatten() {
        return Ok(answers);
    }
    let answers = run(worker, flags, &unit).map_err(Error::trying("run sspur-z3"))?;
    session.remember(&key, &answers);
    Ok(answers)
}

fn run(worker: &Path, flags: &[&str], unit: &[u8]) -> io::Result<Vec<u8>> {
    sspur_counters::count!("processes");
    let folder = tempfile::Builder::new().prefix("sspur-z3-").tempdir()?;
    let (input, output) = (folder.path().join("unit"), folder.path().join("answers"));
    std::fs::write(&input, unit)?;
    let status = Command::new(worker)
        .args(flags)
        .args([&input, &output])
        .status()?;
    if !status.success() {
        return Err(io::Error::other(format!("it ended with {status}")));
    }
    std::fs::read(output)
}

//! Finds `sspur-z3`, the one program that links the solver, and frames what passes to and from it.

use serde::{Serialize, de::DeserializeOwned};
use std::env;
use std::io::{self, Read, Write};
use std::path::PathBuf;

/// The `sspur-z3` beside this program, if it is there and was built with libz3.
pub fn worker() -> Option<PathBuf> {
    let path = env::current_exe().ok()?.with_file_name("sspur-z3");
    (cfg!(libz3) && path.is_file()).then_some(path)
}

/// Whether `SSPUR_SMT=off` forbids asking the solver.
pub fn switched_off() -> bool {
    env::var_os("SSPUR_SMT").is_some_and(|value| value == "off")
}

/// Writes a question or an answer, after its length.
pub fn send(sink: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = sspur_ir::encode(message);
    sink.write_all(&[&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat())?;
    sink.flush()
}

/// Reads what [`send`] wrote, or nothing if the other side has gone.
pub fn receive<T: DeserializeOwned>(source: &mut impl Read) -> io::Result<Option<T>> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    match source.read_exact(&mut length) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        other => other?,
    }
    source
        .take(u64::from_le_bytes(length))
        .read_to_end(&mut bytes)?;
    sspur_ir::decode(&mut &bytes[..])
        .map(Some)
        .map_err(io::Error::other)
}

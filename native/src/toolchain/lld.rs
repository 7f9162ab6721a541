//! Finds lld, and judges whether it suits the compiler.

use super::{Compiler, Environment, LinkLine, Look, major_version};
use std::path::PathBuf;

/// Lld would otherwise map its output into memory, and on a full disk die of `SIGBUS` without a word.
pub(super) const WRITE_PLAINLY: &str = "--no-mmap-output-file";

pub(super) fn find(compiler: &Compiler, environment: &Environment, look: Look) -> Option<PathBuf> {
    let beside = compiler
        .program
        .canonicalize()
        .ok()?
        .with_file_name("ld.lld");
    environment
        .find("ld.lld", look)
        .or_else(|| environment.find(beside.to_str()?, look))
}

/// Why the lld of this line must not be used. `clang` is the compiler's major version, if it is clang.
pub(super) fn objection(
    clang: Option<u32>,
    line: &LinkLine,
    environment: &Environment,
) -> Option<String> {
    let lld = line.linker();
    if !line.uses_lld() {
        return None;
    }
    if let Some(clang) = clang
        && let Ok(answer) = environment.probe(lld).arg("--version").output()
        && let Some(own) = major_version(&String::from_utf8_lossy(&answer.stdout), "LLD ")
    {
        let name = lld.display();
        return (own < clang).then(|| format!("{name} is version {own}, older than clang {clang}"));
    }
    // Gcc's flags and start files may be newer than this lld. Only a link tells.
    let trial = line.command(&line.linker_argument("--defsym=main=_start"), "/dev/null");
    let mut command = environment.probe(&trial[0]);
    let linked = command
        .args(&trial[1..])
        .current_dir(std::env::temp_dir())
        .output();
    let links = linked.is_ok_and(|output| output.status.success());
    (!links).then(|| format!("{} cannot link for this compiler", lld.display()))
}

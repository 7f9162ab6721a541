//! Finds `sspur-z3`, the one program that links the solver.

use std::env;
use std::path::PathBuf;

/// The stack for a thread that decodes and proves a unit, both of which recurse as its code nests.
pub const STACK_BYTES: usize = 1 << 30;

/// The `sspur-z3` beside this program, if it is there and was built with libz3.
pub fn worker() -> Option<PathBuf> {
    let path = env::current_exe().ok()?.with_file_name("sspur-z3");
    (cfg!(libz3) && path.is_file()).then_some(path)
}

/// Whether `SSPUR_SMT=off` forbids asking the solver.
pub fn switched_off() -> bool {
    env::var_os("SSPUR_SMT").is_some_and(|value| value == "off")
}

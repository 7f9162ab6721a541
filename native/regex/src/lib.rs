//! The regular expression engine. It is an object of its own in the runtime's archive, and only
//! `ss_regex` leads to it, so the linker reads it only for a program that calls `regex`.
//!
//! It has its own copy of Rust's library, and so shares no allocation with the runtime.

mod pattern;
mod program;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::BTreeMap;

use sspur_library::abi::RegexEngine;

use program::Program;

/// How many programs a thread keeps.
const CACHED: usize = 256;

thread_local! {
    static COMPILED: RefCell<BTreeMap<String, Box<Program>>> = const { RefCell::new(BTreeMap::new()) };
}

fn with_program<T>(pattern: &str, body: impl FnOnce(&mut Program) -> T) -> Result<T, &'static str> {
    COMPILED.with_borrow_mut(|compiled| match compiled.get_mut(pattern) {
        Some(program) => Ok(body(program)),
        None => compile(pattern, compiled).map(body),
    })
}

#[cold]
fn compile<'a>(
    pattern: &str,
    compiled: &'a mut BTreeMap<String, Box<Program>>,
) -> Result<&'a mut Program, &'static str> {
    let program = Box::new(Program::new(pattern)?);
    if compiled.len() == CACHED {
        compiled.clear();
    }
    Ok(compiled.entry(pattern.into()).or_insert(program))
}

fn search<T>(pattern: &str, body: impl FnOnce(&mut Program) -> T) -> T {
    with_program(pattern, body).expect("the pattern compiled when the value was made")
}

pub static ENGINE: RegexEngine = RegexEngine {
    check: |pattern| with_program(pattern, |program| program.group_count),
    is_match: |pattern, text| search(pattern, |program| program.is_match(text)),
    find: |pattern, text, from| search(pattern, |program| program.find(text, from)),
    groups: |pattern, text, found, groups| {
        search(pattern, |program| program.groups(text, found, groups))
    },
};

/// # Safety
/// `pattern` is a `Str`.
#[cfg(not(test))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_regex(pattern: i64) -> i64 {
    unsafe extern "C" {
        fn ss_regex_with(pattern: i64, engine: *const std::ffi::c_void) -> i64;
    }
    // SAFETY: the runtime takes a `Str` and an engine, and the same compiler has built it.
    unsafe { ss_regex_with(pattern, (&raw const ENGINE).cast()) }
}

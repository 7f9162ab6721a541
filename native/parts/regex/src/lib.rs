//! The regular expression engine, an optional part of the runtime.

mod pattern;
mod program;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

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

fn check(pattern: &str) -> Result<usize, &'static str> {
    with_program(pattern, |program| program.group_count)
}

fn is_match(pattern: &str, text: &str) -> bool {
    search(pattern, |program| program.is_match(text))
}

fn find(pattern: &str, text: &str, from: usize) -> Option<Range<usize>> {
    search(pattern, |program| program.find(text, from))
}

fn groups(pattern: &str, text: &str, found: Range<usize>, groups: &mut [Range<usize>]) {
    search(pattern, |program| program.groups(text, found, groups))
}

sspur_parts::export_regex!();

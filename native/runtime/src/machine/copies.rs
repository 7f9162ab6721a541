//! Under `SSPUR_COPIES=1`, counts the work that sharing costs each function, and reports it at exit.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{backtrace, lock};

const MOST_LINES: usize = 10;

static COUNTING: AtomicBool = AtomicBool::new(false);
static COUNTS: Mutex<BTreeMap<String, Counts>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Default)]
struct Counts {
    versions: usize,
    elements: usize,
}

pub fn start_counting() {
    COUNTING.store(backtrace::is_set("SSPUR_COPIES"), Relaxed);
}

/// An update has made a new version of a collection, as the old one may be shared.
#[inline]
pub fn note_version() {
    if COUNTING.load(Relaxed) {
        record(1, 0);
    }
}

/// So many elements have been copied, as their collection is or was shared.
#[inline]
pub fn note_copy(elements: usize) {
    if COUNTING.load(Relaxed) {
        record(0, elements);
    }
}

#[cold]
fn record(versions: usize, elements: usize) {
    let function = backtrace::innermost().unwrap_or_else(|| "(the runtime)".into());
    let mut all = lock(&COUNTS);
    let counts = all.entry(function).or_default();
    counts.versions += versions;
    counts.elements += elements;
}

/// The table of the functions that copied most, if the user asked for it.
pub fn report() -> Option<String> {
    /// A new version costs about as much as copying this many elements.
    const VERSION_COST: usize = 64;
    if !COUNTING.load(Relaxed) {
        return None;
    }
    let mut rows: Vec<_> = lock(&COUNTS).clone().into_iter().collect();
    rows.retain(|(_, counts)| counts.versions + counts.elements > 0);
    rows.sort_by_key(|(_, it)| std::cmp::Reverse(it.versions * VERSION_COST + it.elements));
    let mut table = String::from("new versions  elements copied  function");
    for (function, Counts { versions, elements }) in rows.into_iter().take(MOST_LINES) {
        let _ = write!(table, "\n{versions:>12}  {elements:>15}  {function}");
    }
    Some(table)
}

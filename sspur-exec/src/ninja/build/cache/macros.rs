//! Looks in a project's own files for the macros by which the date or a file's path reaches an object.
//!
//! Searching the object is not enough for a path. A compiler may store a string in pieces, or keep
//! only its length or a hash.

use crate::footprint::{Findings, Roots, State};
use memchr::memmem;
use rustc_hash::FxHashMap;
use sspur_graph::{Digest, Text};
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

const DATE: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
const PATH: [&str; 4] = [
    "__FILE__",
    "__BASE_FILE__",
    "__builtin_FILE",
    "source_location",
];
/// The longest immediate operand, into which a compiler cuts a string that it copies.
const PIECE: usize = 8;

/// A file that has each kind of macro.
#[derive(Default)]
pub struct Uses {
    pub date: Option<Text>,
    pub path: Option<Text>,
}

/// Remembers, for one build, whether a file's contents have each kind.
#[derive(Default)]
pub struct Macros(Mutex<FxHashMap<Digest, [bool; 2]>>);

fn search(path: &Path) -> [bool; 2] {
    let mut text = Vec::new();
    let read = std::fs::File::open(path).and_then(|mut file| {
        (&mut file).take(1024).read_to_end(&mut text)?;
        match text.contains(&0) {
            true => text.clear(),
            false => drop(file.read_to_end(&mut text)?),
        }
        Ok(())
    });
    let has = |word: &&str| read.is_err() || memmem::find(&text, word.as_bytes()).is_some();
    [DATE.iter().any(has), PATH.iter().any(has)]
}

impl Macros {
    /// Among the files of the checkout that a command opened, with whichever program.
    pub fn uses(&self, findings: &Findings, roots: &Roots) -> Uses {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_own = |path: &str| !path.starts_with('/') || path.starts_with("//");
        let mut uses = Uses::default();
        for fact in findings
            .facts
            .iter()
            .filter(|fact| fact.opened && is_own(&fact.path))
        {
            let State::File(content) = fact.state else {
                continue;
            };
            let earlier = known().get(&content.digest).copied();
            let found = earlier.unwrap_or_else(|| search(&roots.locate(&fact.path)));
            known().insert(content.digest, found);
            for (slot, is_found) in [&mut uses.date, &mut uses.path].into_iter().zip(found) {
                if is_found {
                    slot.get_or_insert_with(|| fact.path.trim_start_matches('/').into());
                }
            }
        }
        uses
    }
}

/// Whether the file has an early piece of a folder's name, wherever in a string the name began. This
/// finds the path that a macro of a system header leaves.
pub fn holds_piece(file: &Path, folder: &Path) -> bool {
    let name = [folder.as_os_str().as_encoded_bytes(), b"/"].concat();
    std::fs::read(file).map_or(true, |bytes| {
        (name.windows(PIECE).take(PIECE)).any(|piece| memmem::find(&bytes, piece).is_some())
    })
}

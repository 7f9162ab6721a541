//! The runtime as built with this compiler: a core that every program links, and optional parts.

use rustc_hash::FxHashSet;

/// A file that is held in this program.
pub struct Embedded {
    pub name: &'static str,
    pub bytes: &'static [u8],
    /// By BLAKE3.
    pub digest: [u8; 32],
}

/// An object that some functions of the core need.
pub struct Part {
    file: Embedded,
    /// Those functions.
    entries: &'static [&'static str],
}

// Defines `CORE`, which is a static library, and `PARTS`.
include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

/// The files to link for code that calls these functions of the runtime.
pub fn files<'a>(calls: impl Iterator<Item = &'a str>) -> Vec<&'static Embedded> {
    let calls: FxHashSet<_> = calls.collect();
    let is_needed = |part: &&Part| part.entries.iter().any(|entry| calls.contains(entry));
    let parts = PARTS.iter().filter(is_needed).map(|part| &part.file);
    parts.chain([&CORE]).collect()
}

/// What follows the archive on a link line. All are parts of the C library.
pub const LINK_FLAGS: &[&str] = &["-lm", "-lpthread", "-ldl"];

#[cfg(test)]
mod tests {
    use super::{CORE, PARTS, files};
    use sspur_library::abi::{definition_symbol, definitions, layout, signatures};
    use std::collections::HashSet;

    /// The names in the archive's index, which follows the magic number and a member's header.
    fn exported() -> HashSet<&'static [u8]> {
        let (count, index) = CORE.bytes[8 + 60..].split_first_chunk().unwrap();
        let count = u32::from_be_bytes(*count) as usize;
        index[4 * count..]
            .split(|&byte| byte == 0)
            .take(count)
            .collect()
    }

    #[test]
    fn the_archive_exports_exactly_what_the_abi_declares() {
        let functions = signatures().into_iter().map(|found| found.symbol);
        let types = definitions().map(|found| definition_symbol(found.name));
        let declared: HashSet<_> = functions
            .chain(types)
            .chain([layout::DEPTH_COUNTER.into()])
            .collect();
        let exported = exported().into_iter().map(String::from_utf8_lossy);
        let exported: HashSet<_> = exported.map(String::from).collect();
        let differing: Vec<_> = declared.symmetric_difference(&exported).collect();
        assert!(differing.is_empty(), "{differing:?}");
    }

    #[test]
    fn a_part_comes_only_with_a_function_that_needs_it() {
        let names = |calls: &[&str]| -> Vec<_> {
            let files = files(calls.iter().copied());
            files.iter().map(|file| file.name).collect()
        };
        assert_eq!(names(&["ss_regex_find"]), ["runtime-regex.o", "runtime.a"]);
        assert!(PARTS.iter().all(|part| !part.entries.is_empty()));
        // No helper leads to a part, as a code generator may add calls of its own to those.
        let rows = sspur_library::all().map(|(_, row)| row.lower);
        let of_rows: HashSet<_> = rows
            .filter_map(|lower| match lower {
                sspur_library::Lower::Call { symbol, .. } => Some(symbol),
                sspur_library::Lower::Inline(_) => None,
            })
            .collect();
        for entry in PARTS.iter().flat_map(|part| part.entries) {
            assert!(of_rows.contains(entry), "{entry}");
        }
    }

    #[test]
    fn the_archive_exports_nothing_that_could_clash_with_a_host() {
        assert!(exported().iter().all(|symbol| symbol.starts_with(b"ss_")));
    }
}

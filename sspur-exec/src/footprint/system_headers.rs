//! Spares a plain compile by gcc half of its stops, by finding the links among system headers ourselves.
//!
//! Gcc calls `realpath` on each place where it seeks a system header, which is a `readlink` for every
//! name in the path. If the answer is shorter it opens that, so we would not see the link that led there.

use super::programs::is_among;
use super::roots::as_path;
use crate::tool::is_elf;
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

/// These make other folders system ones, start other programs, or hide further flags.
const UNUSUAL_FLAGS: [&str; 10] = [
    "-isys", "-idir", "-iwith", "-iprefix", "--", "-B", "-wrapper", "-specs", "-fplugin", "@",
];
const UNUSUAL_VARIABLES: [&str; 4] = [
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
];

/// Whether the command is nothing but gcc compiling with its own system folders, perhaps through a shell.
pub(super) fn is_plain_gcc(command: &Command) -> Option<()> {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let mut words: Vec<_> = words.map(OsStr::to_str).collect::<Option<_>>()?;
    if let ["sh" | "/bin/sh" | "/usr/bin/sh", "-c", line] = words[..] {
        (!line.contains([';', '&', '|', '`', '$', '<', '(', '\n'])).then_some(())?;
        words = line.split_ascii_whitespace().collect();
    }
    let variable = |name: &str| command.get_envs().find(|(set, _)| *set == name)?.1;
    let is_unusual = |word: &&str| {
        let word = word.trim_start_matches(['"', '\'']);
        UNUSUAL_FLAGS.iter().any(|flag| word.starts_with(flag)) || word.starts_with("-Wp,")
    };
    let is_usual = words.contains(&"-c")
        && !words.iter().any(is_unusual)
        && UNUSUAL_VARIABLES
            .iter()
            .all(|name| variable(name).is_none());
    let name = words
        .first()
        .filter(|name| is_usual && (name.starts_with('/') || !name.contains('/')))?;
    let mut places = Vec::from_iter(std::env::split_paths(variable("PATH")?)).into_iter();
    let program = places.find_map(|folder| {
        Some(folder.join(name)).filter(|path| path.is_relative() || path.exists())
    })?;
    let program = Some(program)
        .filter(|path| path.is_absolute())?
        .canonicalize()
        .ok()?;
    (is_among(program.file_name()?.to_str()?, "gcc g++") && is_elf(&program)).then_some(())
}

/// The path of a link, and where it leads in the end.
type Links = Arc<[(Vec<u8>, Vec<u8>)]>;

/// The links under each system folder. They are searched for once in a build, which does not write there.
#[derive(Default)]
pub(super) struct SystemLinks(Mutex<FxHashMap<Vec<u8>, Links>>);

impl SystemLinks {
    pub fn under(&self, folder: &[u8]) -> Links {
        let search = || {
            let entries = walkdir::WalkDir::new(as_path(folder))
                .follow_links(true)
                .into_iter()
                .flatten();
            let bytes = |path: &Path| path.as_os_str().to_owned().into_vec();
            let links = entries.filter(|entry| entry.path_is_symlink());
            (links.filter_map(|link| {
                Some((bytes(link.path()), bytes(&link.path().canonicalize().ok()?)))
            }))
            .collect()
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(folder.into()).or_insert_with(search).clone()
    }
}

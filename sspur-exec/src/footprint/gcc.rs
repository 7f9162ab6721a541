//! Spares a plain compile by gcc most of its stops, which come from its search for headers.
//!
//! The places that it tries in vain come from a [`MissLog`]. Gcc also calls `realpath` on each place where
//! it seeks a system header, which is a `readlink` for every name in the path. If the answer is shorter it
//! opens that, so we would not see the link that led there. We find those links ourselves.

use super::programs::{Role, is_among};
use super::roots::as_path;
use super::walk::{Change, Entry};
use super::{Decline, Trace};
use crate::process::observe::MissLog;
use crate::process::variable;
use crate::tool::starts_with;
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

const ELF_64: &[u8; 5] = b"\x7fELF\x02";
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
    let is_unusual = |word: &&str| {
        let word = word.trim_start_matches(['"', '\'']);
        UNUSUAL_FLAGS.iter().any(|flag| word.starts_with(flag)) || word.starts_with("-Wp,")
    };
    let is_usual = words.contains(&"-c")
        && !words.iter().any(is_unusual)
        && UNUSUAL_VARIABLES
            .iter()
            .all(|name| variable(command, name).is_none());
    let name = words
        .first()
        .filter(|name| is_usual && (name.starts_with('/') || !name.contains('/')))?;
    let mut places = Vec::from_iter(std::env::split_paths(variable(command, "PATH")?)).into_iter();
    let program = places.find_map(|folder| {
        Some(folder.join(name)).filter(|path| path.is_relative() || path.exists())
    })?;
    let program = Some(program)
        .filter(|path| path.is_absolute())?
        .canonicalize()
        .ok()?;
    (is_among(program.file_name()?.to_str()?, "gcc g++") && starts_with(&program, ELF_64))
        .then_some(())
}

impl Trace<'_> {
    /// Each path is followed only now. If it still leads nowhere, then wherever the facts on its
    /// way hold, gcc would miss it again.
    pub(super) fn note_misses(&mut self, log: MissLog) {
        let (paths, unclear) = (log.read(), Decline::Unseen("its own search path".into()));
        (self.paths.has_ended, self.paths.met_process_file) = (true, false);
        for path in paths.iter().flat_map(|all| all.split(|&byte| byte == 0)) {
            let Some(position) = (!path.is_empty())
                .then(|| self.locate(path, true))
                .flatten()
            else {
                continue;
            };
            let entry = &mut self.paths.entries[position];
            if entry.first.is_some() && entry.change == Change::None {
                self.findings.unsteady = Some(self.paths.contents.roots.show(&entry.path));
            }
            entry.look();
            entry.opens = entry.opens.saturating_add(1);
            entry.readers |= Role::Compiler.bit();
            self.opened_by_root_name |= self.paths.has_just_used_root_name;
        }
        // Such a path started from a process that is gone.
        if paths.is_err() || self.has_moved || self.paths.met_process_file {
            self.decline(unclear);
        }
    }

    /// Follows each link that leads from a folder of system headers to something that the command used.
    pub(super) fn follow_system_links(&mut self) {
        let contents = self.paths.contents;
        let is_system = |entry: &&Entry| {
            (entry.path.ends_with(b"/include") || entry.path.ends_with(b"/include-fixed"))
                && entry.first.is_some_and(|first| first.is_dir())
                && !contents.roots.contain(&entry.path)
        };
        let folders = self.paths.entries.iter().filter(is_system);
        let links: Vec<_> = folders
            .map(|folder| contents.system_links.under(&folder.path))
            .collect();
        for (link, target) in links.iter().flat_map(|links| links.iter()) {
            if self.paths.find(target).is_some() {
                self.locate(link, true);
            }
        }
    }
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

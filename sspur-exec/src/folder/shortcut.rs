//! Answers a request that was just built by looking at files, without parsing the graph or the
//! Ninja file, or reading the journal.
//!
//! The record lists every file that the build depended on or made, in groups, each with one digest
//! of its files' stamps.

use super::observed::{Stamped, entry_stamp};
use super::snapshot::stamp_bytes;
use super::{Folder, FolderLock, Observed, Stamp};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rustix::fs::{AtFlags, Mode, OFlags, openat, statat};
use sspur_graph::{Digest, binary};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

const FILE: &str = "shortcut";
const FILES_PER_GROUP: usize = 128;
const WORTH_OPENING: usize = 5;
/// Starting threads takes as long as looking at half of this many groups.
const MOST_SERIAL_GROUPS: usize = 12;

/// The number of nodes, and the texts that they printed.
type Answer = (usize, Vec<Vec<u8>>);

/// The answer, and for each group its paths, with a NUL between them, its digest, and whether
/// its stamps follow links.
type Record<'a> = (Answer, Vec<(&'a [u8], Digest, bool)>);

/// The record starts with this, so that a record of another request, folder or executor is not read.
fn magic(request: Digest, folder: &Folder) -> [u8; 32] {
    let executable = std::env::current_exe().unwrap_or_default();
    let stamp = binary::encode(&Stamp::of(&executable));
    Digest::of_parts([
        &request.0,
        folder.path().as_os_str().as_bytes(),
        executable.as_os_str().as_bytes(),
        &stamp,
    ])
    .0
}

fn digest(stamps: impl Iterator<Item = Option<Stamp>>) -> Digest {
    let fields: Vec<_> = stamps
        .map(|stamp| stamp.as_ref().map(stamp_bytes).unwrap_or_default())
        .collect();
    Digest::of(fields.as_flattened().as_flattened())
}

/// A path's folder with its slash, and the name in it.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

/// The stamps of paths in one folder. If they are several, the way there is followed only once.
fn stamps(
    folder: &Folder,
    paths: &[&[u8]],
    follows_links: bool,
) -> impl Iterator<Item = Option<Stamp>> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let open = || openat(folder, split(paths[0]).0, flags, Mode::empty()).ok();
    let parent = (paths.len() >= WORTH_OPENING).then(open).flatten();
    paths.iter().map(move |&path| {
        let (from, path) = match (&parent, split(path).1) {
            (Some(parent), name @ [_, ..]) => (parent.as_fd(), name),
            _ => (folder.as_fd(), path),
        };
        let stamp = |flags| statat(from, path, flags).ok().map(Stamp::from);
        match follows_links {
            true => stamp(AtFlags::empty()),
            false => stamp(AtFlags::SYMLINK_NOFOLLOW).map(entry_stamp),
        }
    })
}

/// The answer, if a build of this request would find every node up to date.
pub(crate) fn take(
    folder: &Folder,
    state_dir: &Path,
    request: Digest,
    on_wait: impl FnOnce(),
) -> Option<Answer> {
    let bytes = fs::read(state_dir.join(FILE)).ok()?;
    let (answer, groups): Record = binary::unseal(&magic(request, folder), &bytes).ok()?;
    let _lock = FolderLock::acquire(state_dir, on_wait).ok()?;
    let holds = |&(paths, expected, follows_links): &(&[u8], Digest, bool)| {
        let paths: Vec<_> = paths.split(|&byte| byte == 0).collect();
        let runs = paths.chunk_by(|a, b| split(a).0 == split(b).0);
        digest(runs.flat_map(|run| stamps(folder, run, follows_links))) == expected
    };
    let unchanged = if groups.len() > MOST_SERIAL_GROUPS {
        groups.par_iter().all(holds)
    } else {
        groups.iter().all(holds)
    };
    unchanged.then_some(answer)
}

/// Records a build that need not be repeated while all that it observed stays the same.
pub(crate) fn leave(
    folder: &Folder,
    state_dir: &Path,
    request: Digest,
    answer: Answer,
    observed: &Observed,
) -> io::Result<()> {
    let Some([mut followed, mut entries]) = observed.stamps() else {
        return Ok(());
    };
    // A file that is no link has one stamp, whichever way it is looked at.
    let known: FxHashMap<_, _> = entries.iter().map(|it| (it.0.as_os_str(), it.1)).collect();
    followed.retain(|(path, stamp)| stamp.is_none() || known.get(path.as_os_str()) != Some(stamp));
    entries.sort_unstable_by_key(|(path, _)| split(path.as_os_str().as_bytes()));
    let group = |files: &[Stamped], follows_links: bool| {
        let paths = files.iter().map(|&(path, _)| {
            let inside = path.strip_prefix(folder.path()).ok();
            inside
                .filter(|inside| !inside.as_os_str().is_empty())
                .unwrap_or(path)
                .as_os_str()
                .as_bytes()
        });
        (
            Vec::from_iter(paths).join(&0),
            digest(files.iter().map(|file| file.1)),
            follows_links,
        )
    };
    let mut groups = Vec::new();
    for (stamps, follows_links) in [(&followed, true), (&entries, false)] {
        groups.extend(
            stamps
                .chunks(FILES_PER_GROUP)
                .map(|files| group(files, follows_links)),
        );
    }
    fs::write(
        state_dir.join(FILE),
        binary::seal(&magic(request, folder), &(answer, groups)),
    )
}

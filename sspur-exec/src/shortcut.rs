//! Answers a request that was just built by looking at files, without parsing the graph or the journal.
//!
//! The record lists every file that the build depended on or made, in groups, each with one digest
//! of its files' stamps.

use crate::files::{self, Folder};
use crate::lock::FolderLock;
use crate::printer::{Event, Observer};
use crate::report::{Report, Status};
use crate::stamp::{Stamp, Witness};
use rayon::prelude::*;
use sspur_graph::{Digest, binary};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

const FILE: &str = "shortcut";
const FILES_PER_GROUP: usize = 128;

/// The number of nodes, and each group's paths, with a NUL between them, and its digest.
type Record<'a> = (usize, Vec<(&'a [u8], Digest)>);

/// Stands before the record, so that one for another request, folder or executor is not read.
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
        .map(|stamp| stamp.as_ref().map(files::stamp_bytes).unwrap_or_default())
        .collect();
    Digest::of(fields.as_flattened().as_flattened())
}

/// The number of nodes, if a build with this [`crate::Options::request`] would find all of them up to date.
pub fn take(
    dir: &Path,
    state_dir: &Path,
    request: Digest,
    observer: &mut dyn Observer,
) -> Option<usize> {
    let folder = Folder::open(dir).ok()?;
    let state_dir = folder.path().join(state_dir);
    if crate::renewal::is_due(&state_dir) {
        return None;
    }
    let bytes = fs::read(state_dir.join(FILE)).ok()?;
    let (nodes, groups): Record = binary::unseal(&magic(request, &folder), &bytes).ok()?;
    let _lock =
        FolderLock::acquire(&state_dir, || observer.event(Event::Waiting(folder.path()))).ok()?;
    let holds = |&(paths, expected): &(&[u8], Digest)| {
        digest(
            paths
                .split(|&byte| byte == 0)
                .map(|path| folder.stamp(OsStr::from_bytes(path)).ok().flatten()),
        ) == expected
    };
    let unchanged = if groups.len() > 2 {
        groups.par_iter().all(holds)
    } else {
        groups.iter().all(holds)
    };
    unchanged.then(|| {
        Report::mark_reused(&state_dir);
        nodes
    })
}

/// Records a repeatable build.
pub(crate) fn leave(
    folder: &Folder,
    state_dir: &Path,
    request: Digest,
    report: &Report,
) -> io::Result<()> {
    let group = |witnesses: &[Witness]| {
        let mut paths = Vec::new();
        for Witness { path, .. } in witnesses {
            let inside = path
                .strip_prefix(folder.path())
                .ok()
                .filter(|inside| !inside.as_os_str().is_empty());
            paths.push(inside.unwrap_or(path).as_os_str().as_bytes());
        }
        (
            paths.join(&0),
            digest(witnesses.iter().map(|witness| witness.stamp)),
        )
    };
    let groups: Vec<_> = report
        .witnesses
        .chunks(FILES_PER_GROUP)
        .map(group)
        .collect();
    let nodes = report.nodes.len() - report.count(Status::NotNeeded);
    fs::write(
        state_dir.join(FILE),
        binary::seal(&magic(request, folder), &(nodes, groups)),
    )
}

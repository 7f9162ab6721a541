//! What is at each path now, looked up once until a command or a restoring may have changed it.

use crate::folder::{FileTime, Journal, Observed, Snapshot, Stamp};
use crate::footprint::{Contents, Listing, State};
use rustc_hash::FxHashMap;
use rustix::fs::AtFlags;
use sspur_graph::{Digest, Text};
use std::path::{Path, PathBuf};

/// With fewer absent names than this, a folder that changes for other reasons is not worth watching.
const MANY_ABSENT: usize = 12;

struct Seen {
    /// The count of changes when it was last looked at.
    when: u64,
    stamp: Option<Stamp>,
    state: State,
    /// Any change will show in the stamp.
    is_settled: bool,
    listing: Option<Listing>,
}

pub(super) struct Present {
    seen: FxHashMap<Text, Seen>,
    /// Goes up whenever files may have changed.
    pub changes: u64,
    /// Its value when files outside the build folder last may have.
    pub last_change_anywhere: u64,
    /// The clock's tick at that time.
    tick: FileTime,
}

/// Whether a fact's path leads out of the build folder.
pub(super) fn is_outside(path: &str) -> bool {
    path.starts_with('/') || path.starts_with("../")
}

impl Present {
    pub fn new() -> Self {
        Self {
            seen: FxHashMap::default(),
            changes: 1,
            last_change_anywhere: 1,
            tick: FileTime::tick(),
        }
    }

    pub fn note_change(&mut self, only_in_build_folder: bool) {
        self.changes += 1;
        if !only_in_build_folder {
            (self.last_change_anywhere, self.tick) = (self.changes, FileTime::tick());
        }
    }

    pub fn state(
        &mut self,
        path: &Text,
        contents: &Contents,
        journal: Option<&mut Journal>,
    ) -> &State {
        let valid_from = match is_outside(path) {
            true => self.last_change_anywhere,
            false => self.changes,
        };
        if (self.seen.get(path)).is_none_or(|seen| seen.when < valid_from) {
            self.look(path, contents, journal);
        }
        &self.seen[path].state
    }

    pub fn metadata(&mut self, path: &Text, contents: &Contents) -> State {
        self.state(path, contents, None);
        self.seen[path]
            .stamp
            .map_or(State::Missing, State::metadata)
    }

    fn look(&mut self, path: &Text, contents: &Contents, journal: Option<&mut Journal>) {
        let file = contents.roots.locate(path);
        let stat = rustix::fs::statat(contents.folder, &*file, AtFlags::SYMLINK_NOFOLLOW);
        let mut stamp = stat.ok().map(Stamp::from);
        if let Some(seen) =
            (self.seen.get_mut(path)).filter(|seen| seen.is_settled && seen.stamp == stamp)
        {
            return seen.when = self.changes;
        }
        let mut is_settled = stamp.is_none_or(|stamp| stamp.is_settled());
        let state = match stamp {
            None => State::Missing,
            Some(found) if found.is_dir() => State::Folder,
            Some(found) if found.is_link() => {
                let target = rustix::fs::readlinkat(contents.folder, &*file, Vec::new());
                State::Link(
                    contents
                        .roots
                        .link_text(target.unwrap_or_default().as_bytes()),
                )
            }
            Some(found) if found.is_file() => {
                let snapshot = self.snapshot(&file, found, contents, journal);
                (stamp, is_settled) = (Some(snapshot.stamp), snapshot.settled);
                State::File(snapshot.content)
            }
            Some(_) => State::Special,
        };
        let seen = Seen {
            when: self.changes,
            stamp,
            state,
            is_settled,
            listing: None,
        };
        self.seen.insert(path.clone(), seen);
    }

    fn snapshot(
        &self,
        file: &Path,
        stamp: Stamp,
        contents: &Contents,
        journal: Option<&mut Journal>,
    ) -> Snapshot {
        let known = journal
            .as_ref()
            .and_then(|journal| Snapshot::recall(file, stamp, journal));
        let snapshot =
            known.unwrap_or_else(|| contents.snapshot(&contents.folder.path().join(file), stamp));
        if let Some(journal) = journal.filter(|_| snapshot.settled) {
            snapshot.remember(file, journal);
        }
        snapshot
    }

    /// The digest of the names in a folder, less those of the files in `own`.
    pub fn listing(&mut self, path: &Text, own: &[&str], contents: &Contents) -> Option<Digest> {
        self.look(path, contents, None);
        let seen = self
            .seen
            .get_mut(path)
            .filter(|seen| seen.state == State::Folder)?;
        let folder = contents.folder.path().join(contents.roots.locate(path));
        let listing = seen.listing.get_or_insert_with(|| Listing::of(&folder));
        let names = own.iter().filter_map(|file| {
            let (parent, name) = file.rsplit_once('/').unwrap_or((".", file));
            (parent == path).then_some(name.as_bytes())
        });
        Some(listing.digest_without(names))
    }

    /// Waits until every file that has been seen can be judged by its stamp, and has all looked at again.
    /// Says whether that was needed.
    pub fn settle(&mut self) -> bool {
        let matters = |seen: &&Seen| seen.state != State::Folder || seen.listing.is_some();
        let recent = self
            .seen
            .values()
            .filter(matters)
            .filter(|seen| !seen.is_settled);
        let latest = recent.filter_map(|seen| Some(seen.stamp?.changed)).max();
        if let Some(latest) = latest {
            latest.wait_until_past();
            self.note_change(false);
        }
        latest.is_some()
    }

    /// Notes the paths that have been looked at since the last change.
    pub fn report(&self, contents: &Contents, observed: &mut Observed) {
        let mut absent: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
        for (path, seen) in self
            .seen
            .iter()
            .filter(|(_, seen)| seen.when >= self.last_change_anywhere)
        {
            let path = contents.folder.path().join(contents.roots.locate(path));
            match seen.stamp {
                None => (absent
                    .entry(path.parent().unwrap_or(&path).into())
                    .or_default())
                .push(path),
                Some(stamp) if stamp.is_dir() && seen.listing.is_none() => {
                    observed.add_entry(path, Some(stamp))
                }
                _ if !seen.is_settled => observed.note_unknown(&path),
                Some(stamp) if stamp.is_dir() => observed.add_listing(path, stamp),
                stamp => observed.add_entry(path, stamp),
            }
        }
        // A compiler seeks each header in many folders. One look at a folder shows that it has gained none.
        for (folder, paths) in absent {
            match (paths.len() >= MANY_ABSENT).then(|| Stamp::of(&folder)) {
                Some(None) => observed.add(folder, None),
                Some(Some(stamp)) if stamp.was_settled_at(self.tick) => {
                    observed.add_listing(folder, stamp)
                }
                _ => paths
                    .into_iter()
                    .for_each(|path| observed.add_entry(path, None)),
            }
        }
    }
}

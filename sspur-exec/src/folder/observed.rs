//! Answers "has this file changed?". It notes how files looked when some work read them, and checks
//! that later, mostly by `stat` alone.

use super::{Snapshot, Stamp, digest_and_size};
use serde::{Deserialize, Serialize};
use sspur_graph::Digest;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Paths, with what was seen at each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    paths: Vec<(OsString, Observation)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Observation {
    Missing,
    /// Nothing can vouch for it, as for a pipe.
    Unknown,
    /// Only where the path leads matters, not what is in it.
    Folder {
        inode: u64,
    },
    File(Stamp),
    /// Written in the clock's current tick, so that its stamp could survive another write.
    /// Its contents decide.
    Recent(Stamp, Digest),
    /// What is at the path itself, even if that is a link. See [`entry_stamp`].
    Entry(Option<Stamp>),
    /// A folder whose names matter.
    Listing(Stamp),
}

/// A stamp from `lstat`, of which for a folder only the type is left.
pub(super) fn entry_stamp(stamp: Stamp) -> Stamp {
    match stamp.is_dir() {
        true => Stamp {
            mode: libc::S_IFDIR,
            ..Stamp::NONE
        },
        false => stamp,
    }
}

impl From<&Snapshot> for Observation {
    fn from(snapshot: &Snapshot) -> Self {
        match snapshot.settled {
            true => Self::File(snapshot.stamp),
            false => Self::Recent(snapshot.stamp, snapshot.content.digest),
        }
    }
}

impl Observation {
    /// Whether the file is still as it was seen, given its stamp `now`.
    pub(super) fn holds(self, now: Option<Stamp>, open: impl FnOnce() -> io::Result<File>) -> bool {
        match (self, now) {
            (Self::Missing, now) => now.is_none(),
            (Self::Entry(stamp), now) => stamp == now.map(entry_stamp),
            (Self::Unknown, _) | (_, None) => false,
            (Self::Folder { inode }, Some(now)) => now.is_dir() && now.inode == inode,
            (Self::File(stamp) | Self::Listing(stamp), Some(now)) => stamp == now,
            (Self::Recent(stamp, digest), Some(now)) => {
                stamp == now
                    && open()
                        .and_then(digest_and_size)
                        .is_ok_and(|(found, _)| found == digest)
            }
        }
    }

    fn holds_at(self, path: &Path) -> bool {
        let now = match self {
            Self::Entry(_) => rustix::fs::lstat(path).ok().map(Stamp::from),
            _ => Stamp::of(path),
        };
        self.holds(now, || File::open(path))
    }

    /// The stamp of a file that was there.
    fn stamp(self) -> Option<Stamp> {
        match self {
            Self::Entry(stamp) => stamp.filter(Stamp::is_file),
            Self::File(stamp) | Self::Recent(stamp, _) => Some(stamp),
            _ => None,
        }
    }
}

pub(super) type Stamped<'a> = (&'a Path, Option<Stamp>);

/// Whether observations still hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Changed,
    Unchanged,
    /// Unchanged, and saving the observations again will spare the next look some hashing.
    Settled,
}

impl Observed {
    /// Reads a file, and notes it or its absence.
    pub fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let stamp = Stamp::of(path);
        // This is asked before reading, so that a write during the read changes a settled stamp.
        let is_settled = stamp.is_some_and(|stamp| stamp.is_settled());
        let bytes = sspur_graph::file::read(path);
        let seen = match (stamp, &bytes) {
            (None, Err(_)) => Observation::Missing,
            (Some(stamp), _) if stamp.is_file() && is_settled => Observation::File(stamp),
            (Some(stamp), Ok(bytes)) if stamp.is_file() => {
                Observation::Recent(stamp, Digest::of(bytes))
            }
            _ => Observation::Unknown,
        };
        self.push(path, seen);
        bytes
    }

    /// Notes a file, a folder or an absence, and says whether something is there.
    pub fn note(&mut self, path: &Path) -> bool {
        let stamp = Stamp::of(path);
        match stamp {
            None => self.push(path, Observation::Missing),
            Some(stamp) if stamp.is_dir() => {
                self.push(path, Observation::Folder { inode: stamp.inode })
            }
            Some(stamp) if stamp.is_file() && !stamp.is_settled() => drop(self.read(path)),
            Some(stamp) => self.push(path, Observation::File(stamp)),
        }
        stamp.is_some()
    }

    /// Says whether something is at `path`, and notes only an absence: what is there will be read.
    pub fn exists(&mut self, path: &Path) -> bool {
        let exists = path.exists();
        if !exists {
            self.push(path, Observation::Missing);
        }
        exists
    }

    /// Notes something that can never be taken to be unchanged.
    pub fn note_unknown(&mut self, path: &Path) {
        self.push(path, Observation::Unknown);
    }

    /// Notes a file that was just given these contents.
    pub fn wrote(&mut self, path: &Path, bytes: &[u8]) {
        let stamp = Stamp::of(path).filter(Stamp::is_file);
        self.push(
            path,
            stamp.map_or(Observation::Unknown, |stamp| {
                Observation::Recent(stamp, Digest::of(bytes))
            }),
        );
    }

    /// Notes a file, or its absence, by its stamp. One that was just written is given a tick to settle.
    pub(crate) fn note_settled(&mut self, path: &Path) -> Option<Stamp> {
        if let Some((_, seen)) = self.paths.iter().find(|(known, _)| known == path) {
            return seen.stamp();
        }
        match Stamp::of(path) {
            Some(stamp) if stamp.wait_until_settled() => self.push(path, Observation::File(stamp)),
            _ => drop(self.note(path)),
        }
        self.paths.last()?.1.stamp()
    }

    /// Notes a snapshot that was taken earlier, or an absence.
    pub(crate) fn add(&mut self, path: PathBuf, snapshot: Option<&Snapshot>) {
        self.paths.push((
            path.into(),
            snapshot.map_or(Observation::Missing, Into::into),
        ));
    }

    /// Notes a stamp that any change which matters will alter, or an absence.
    pub(crate) fn add_stamp(&mut self, path: PathBuf, stamp: Option<Stamp>) {
        let seen = stamp.map_or(Observation::Missing, Observation::File);
        self.paths.push((path.into(), seen));
    }

    /// Notes what `lstat` gave, which must be settled unless it is of a folder.
    pub(crate) fn add_entry(&mut self, path: PathBuf, stamp: Option<Stamp>) {
        (self.paths).push((path.into(), Observation::Entry(stamp.map(entry_stamp))));
    }

    /// Notes the settled stamp of a folder that was listed.
    pub(crate) fn add_listing(&mut self, path: PathBuf, stamp: Stamp) {
        self.paths.push((path.into(), Observation::Listing(stamp)));
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(|(path, _)| path.as_ref())
    }

    /// Each path with its stamp, if stamps alone are enough to tell that nothing has changed. Those
    /// that follow links come first, and then those from [`entry_stamp`].
    pub(super) fn stamps(&self) -> Option<[Vec<Stamped<'_>>; 2]> {
        let (mut followed, mut entries) = (Vec::new(), Vec::new());
        for (path, seen) in &self.paths {
            match *seen {
                Observation::Missing => followed.push((path.as_ref(), None)),
                Observation::File(stamp) | Observation::Listing(stamp) => {
                    followed.push((path.as_ref(), Some(stamp)))
                }
                Observation::Entry(stamp) => entries.push((path.as_ref(), stamp)),
                _ => return None,
            }
        }
        Some([followed, entries])
    }

    /// The first of the files that were there whose stamp is now different.
    pub(crate) fn first_rewritten(&self) -> Option<&Path> {
        let mut files = self
            .paths
            .iter()
            .filter_map(|(path, seen)| Some((Path::new(path), seen.stamp()?)));
        Some(
            files
                .find(|&(path, stamp)| Stamp::of(path) != Some(stamp))?
                .0,
        )
    }

    /// Whether nothing has changed.
    pub fn holds(&self) -> bool {
        (self.paths.iter()).all(|(path, seen)| seen.holds_at(path.as_ref()))
    }

    pub fn extend(&mut self, other: &Observed) {
        self.paths.extend_from_slice(&other.paths);
    }

    /// Keeps one of each pair of equal observations, to spare [`Self::verify`] the second look.
    pub fn forget_repeats(&mut self) {
        self.paths.sort_by(|(a, _), (b, _)| a.cmp(b));
        self.paths.dedup();
    }

    /// Drops what could never be found unchanged.
    pub fn forget_unknown(&mut self) {
        self.paths.retain(|(_, seen)| *seen != Observation::Unknown);
    }

    /// The files that were there, as absolute paths.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = self.paths.iter().filter(|(_, seen)| seen.stamp().is_some());
        let files: BTreeSet<_> = files
            .filter_map(|(path, _)| std::path::absolute(path).ok())
            .collect();
        files.into_iter().collect()
    }

    /// The folders in which a change could make an observation false.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let spellings = self
            .paths()
            .flat_map(|path| [std::path::absolute(path), path.canonicalize()])
            .flatten();
        spellings
            .filter_map(|path| {
                path.ancestors()
                    .skip(1)
                    .find_map(|folder| folder.canonicalize().ok())
            })
            .collect()
    }

    /// Whether `path` leads to one of the files that were there.
    pub fn has_file(&self, path: &Path) -> bool {
        let stamp = Stamp::of(path);
        stamp.is_some() && self.paths.iter().any(|(_, seen)| seen.stamp() == stamp)
    }

    /// Like [`Self::holds`], but it also stops hashing the recent files whose tick has passed.
    pub fn verify(&mut self) -> Freshness {
        let mut freshness = Freshness::Unchanged;
        for (path, seen) in &mut self.paths {
            let before = *seen;
            if let Observation::Recent(stamp, _) = before
                && stamp.is_settled()
            {
                (*seen, freshness) = (Observation::File(stamp), Freshness::Settled);
            }
            if !before.holds_at(path.as_ref()) {
                return Freshness::Changed;
            }
        }
        freshness
    }

    fn push(&mut self, path: &Path, seen: Observation) {
        self.paths.push((path.into(), seen));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn an_edit_that_keeps_size_and_modification_time_is_seen() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        for _ in 0..200 {
            fs::write(&path, "one").unwrap();
            let modified = fs::metadata(&path).unwrap().modified().unwrap();
            let mut observed = Observed::default();
            observed.read(&path).unwrap();
            assert_ne!(observed.clone().verify(), Freshness::Changed);
            fs::write(&path, "two").unwrap();
            let file = fs::File::options().write(true).open(&path).unwrap();
            file.set_modified(modified).unwrap();
            assert_eq!(observed.verify(), Freshness::Changed);
        }
    }

    #[test]
    fn a_file_that_appears_is_a_change_and_one_in_a_noted_folder_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let mut observed = Observed::default();
        assert!(observed.note(folder.path()));
        assert!(!observed.exists(&folder.path().join("a")));
        fs::write(folder.path().join("b"), "").unwrap();
        assert_eq!(observed.verify(), Freshness::Unchanged);
        fs::write(folder.path().join("a"), "").unwrap();
        assert_eq!(observed.verify(), Freshness::Changed);
    }
}

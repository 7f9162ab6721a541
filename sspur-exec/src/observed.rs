//! Remembers how the files that a piece of work read looked, to tell later, mostly by `stat`
//! alone, that none has changed.

use crate::stamp::{Stamp, Witness};
use serde::{Deserialize, Serialize};
use sspur_graph::Digest;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Paths, with what was seen at each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    paths: Vec<(OsString, Seen)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Seen {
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
}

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
        // Judged before reading: any write after the judgement is then in a later tick.
        let is_settled = stamp.is_some_and(|stamp| stamp.is_settled());
        let bytes = sspur_graph::file::read(path);
        let seen = match (stamp, &bytes) {
            (None, Err(_)) => Seen::Missing,
            (Some(stamp), _) if stamp.is_file() && is_settled => Seen::File(stamp),
            (Some(stamp), Ok(bytes)) if stamp.is_file() => Seen::Recent(stamp, Digest::of(bytes)),
            _ => Seen::Unknown,
        };
        self.push(path, seen);
        bytes
    }

    /// Notes a file, a folder or an absence, and says whether something is there.
    pub fn note(&mut self, path: &Path) -> bool {
        let stamp = Stamp::of(path);
        match stamp {
            None => self.push(path, Seen::Missing),
            Some(stamp) if stamp.is_dir() => self.push(path, Seen::Folder { inode: stamp.inode }),
            Some(stamp) if stamp.is_file() && !stamp.is_settled() => drop(self.read(path)),
            Some(stamp) => self.push(path, Seen::File(stamp)),
        }
        stamp.is_some()
    }

    /// Says whether something is at `path`, and notes only an absence: what is there will be read.
    pub fn exists(&mut self, path: &Path) -> bool {
        let exists = path.exists();
        if !exists {
            self.push(path, Seen::Missing);
        }
        exists
    }

    /// Notes something that can never be taken to be unchanged.
    pub fn note_unknown(&mut self, path: &Path) {
        self.push(path, Seen::Unknown);
    }

    /// Notes a file that was just given these contents.
    pub fn wrote(&mut self, path: &Path, bytes: &[u8]) {
        let stamp = Stamp::of(path).filter(Stamp::is_file);
        self.push(
            path,
            stamp.map_or(Seen::Unknown, |stamp| {
                Seen::Recent(stamp, Digest::of(bytes))
            }),
        );
    }

    /// Takes over what the executor saw.
    pub(crate) fn add_witnesses(&mut self, witnesses: &[Witness]) {
        for Witness { path, stamp } in witnesses {
            self.push(path, stamp.map_or(Seen::Missing, Seen::File));
        }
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
        self.paths.retain(|(_, seen)| *seen != Seen::Unknown);
    }

    /// The files that were there, as absolute paths.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = self
            .paths
            .iter()
            .filter(|(_, seen)| matches!(seen, Seen::File(_) | Seen::Recent(..)));
        let files: BTreeSet<_> = files
            .filter_map(|(path, _)| std::path::absolute(path).ok())
            .collect();
        files.into_iter().collect()
    }

    /// The folders in which a change could make an observation false.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let paths = self.paths.iter().map(|(path, _)| Path::new(path));
        let spellings = paths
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
        self.paths.iter().any(|(_, seen)| matches!(seen, Seen::File(other) | Seen::Recent(other, _) if Some(*other) == stamp))
    }

    /// Looks at every path again.
    pub fn verify(&mut self) -> Freshness {
        let mut freshness = Freshness::Unchanged;
        for (path, seen) in &mut self.paths {
            let holds = match (*seen, Stamp::of(path.as_ref())) {
                (Seen::Missing, now) => now.is_none(),
                (Seen::Unknown, _) | (_, None) => false,
                (Seen::Folder { inode }, Some(now)) => now.is_dir() && now.inode == inode,
                (Seen::File(stamp), Some(now)) => stamp == now,
                (Seen::Recent(stamp, digest), Some(now)) => {
                    if stamp.is_settled() {
                        *seen = Seen::File(stamp);
                        freshness = Freshness::Settled;
                    }
                    stamp == now && fs::read(&*path).is_ok_and(|bytes| Digest::of(&bytes) == digest)
                }
            };
            if !holds {
                return Freshness::Changed;
            }
        }
        freshness
    }

    fn push(&mut self, path: &Path, seen: Seen) {
        self.paths.push((path.into(), seen));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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

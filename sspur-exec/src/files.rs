//! What the files of a build folder hold. Content decides; a settled stamp only saves hashing.

use crate::journal::{Journal, table};
use crate::stamp::{FileTime, Stamp};
use rayon::prelude::*;
use rustix::fs::{AtFlags, Mode, OFlags};
use rustix::io::Errno;
use sspur_graph::{Content, Digest};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// From this size on, waiting a tick for the stamp to settle is cheaper than hashing twice.
const WORTH_A_TICK: u64 = 4 << 20;
/// Fewer files than this are not worth waking another thread for.
const FILES_PER_THREAD: usize = 128;

/// A regular file at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub stamp: Stamp,
    pub content: Content,
    /// Whether an equal stamp proves equal content.
    pub settled: bool,
    /// Whether the journal holds it already.
    pub(crate) remembered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observed {
    Missing,
    /// A directory, or anything else that is not a regular file, such as a device.
    Directory(Stamp),
    File(Snapshot),
}

impl Observed {
    pub fn file(&self) -> Option<&Snapshot> {
        match self {
            Self::File(snapshot) => Some(snapshot),
            _ => None,
        }
    }
}

/// A journal entry is the stamp's fields and then the digest; an empty one says only that the file was there.
pub(crate) fn stamp_bytes(stamp: &Stamp) -> [[u8; 8]; 5] {
    let mode_and_links = u64::from(stamp.mode) << 32 | u64::from(stamp.links);
    [
        stamp.modified.0 as u64,
        stamp.changed.0 as u64,
        stamp.inode,
        stamp.size,
        mode_and_links,
    ]
    .map(u64::to_le_bytes)
}

impl Snapshot {
    /// A file that this process has just written.
    pub(crate) fn unsettled(stamp: Stamp, digest: Digest) -> Self {
        let content = Content {
            digest,
            executable: stamp.is_executable(),
        };
        Self {
            stamp,
            content,
            settled: false,
            remembered: false,
        }
    }

    fn recall(path: &Path, stamp: Stamp, journal: &Journal) -> Option<Self> {
        let entry = journal.get(table::FILES, path.as_os_str().as_bytes())?;
        let digest = entry
            .strip_prefix(stamp_bytes(&stamp).as_flattened())?
            .try_into()
            .ok()?;
        Some(Self {
            settled: true,
            remembered: true,
            ..Self::unsettled(stamp, Digest(digest))
        })
    }

    /// Saves the next build from hashing the file, if the snapshot is settled.
    pub fn remember(&self, path: impl AsRef<Path>, journal: &mut Journal) {
        let path = path.as_ref().as_os_str();
        if self.remembered {
        } else if self.settled {
            let entry = [
                stamp_bytes(&self.stamp).as_flattened(),
                &self.content.digest.0,
            ]
            .concat();
            journal.put(table::FILES, path.as_bytes(), &entry);
        } else {
            journal.put(table::FILES, path.as_bytes(), &[]);
        }
    }
}

/// The folder that a build's relative paths start from.
pub struct Folder {
    path: PathBuf,
    handle: OwnedFd,
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.handle.as_fd()
    }
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self {
            handle: rustix::fs::open(path, flags, Mode::empty())?,
            path: path.canonicalize()?,
        })
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `None` if there is no such file.
    pub fn stamp(&self, path: impl AsRef<Path>) -> io::Result<Option<Stamp>> {
        match rustix::fs::statat(self, path.as_ref(), AtFlags::empty()) {
            Ok(stat) => Ok(Some(stat.into())),
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn open_file(&self, path: impl AsRef<Path>) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        Ok(rustix::fs::openat(self, path.as_ref(), flags, Mode::empty())?.into())
    }

    /// Looks at a file, and hashes it unless the journal knows its stamp.
    pub fn observe(&self, path: impl AsRef<Path>, journal: &Journal) -> io::Result<Observed> {
        self.look(path.as_ref(), Some(journal))
    }

    /// Looks at a file and hashes it.
    pub fn observe_afresh(&self, path: impl AsRef<Path>) -> io::Result<Observed> {
        self.look(path.as_ref(), None)
    }

    /// [`Self::observe`] on all cores.
    pub fn observe_all<P: AsRef<Path> + Sync>(
        &self,
        paths: &[P],
        journal: &Journal,
    ) -> Vec<io::Result<Observed>> {
        let observe_some = |(paths, results): (&[P], &mut [io::Result<Observed>])| {
            // With no system call between them, the journal's cache misses overlap.
            let stamps: Vec<_> = paths.iter().map(|path| self.stamp(path)).collect();
            for ((path, stamp), result) in paths.iter().zip(stamps).zip(results) {
                *result = match stamp {
                    Ok(Some(stamp)) => match Snapshot::recall(path.as_ref(), stamp, journal) {
                        Some(known) => Ok(Observed::File(known)),
                        None => self.observe_afresh(path),
                    },
                    absent => absent.map(|_| Observed::Missing),
                };
            }
        };
        let mut results: Vec<_> = paths.iter().map(|_| Ok(Observed::Missing)).collect();
        if paths.len() < 2 * FILES_PER_THREAD {
            observe_some((paths, &mut results));
        } else {
            let shares = results.par_chunks_mut(FILES_PER_THREAD);
            paths
                .par_chunks(FILES_PER_THREAD)
                .zip(shares)
                .for_each(observe_some);
        }
        results
    }

    fn look(&self, path: &Path, journal: Option<&Journal>) -> io::Result<Observed> {
        let Some(stamp) = self.stamp(path)? else {
            return Ok(Observed::Missing);
        };
        if !stamp.is_file() {
            return Ok(Observed::Directory(stamp));
        }
        if let Some(known) = journal.and_then(|journal| Snapshot::recall(path, stamp, journal)) {
            return Ok(Observed::File(known));
        }
        if stamp.size >= WORTH_A_TICK {
            stamp.wait_until_settled();
        }
        let tick = FileTime::tick();
        let file = self.open_file(path)?;
        // The path may have been given to another file since the first look.
        let stamp = Stamp::from(rustix::fs::fstat(&file)?);
        let digest = blake3::Hasher::new()
            .update_reader(&file)?
            .finalize()
            .into();
        Ok(Observed::File(Snapshot {
            settled: stamp.was_settled_at(tick),
            ..Snapshot::unsettled(stamp, digest)
        }))
    }

    /// Whether the file has not been written since `before`, not even to change it and change it back.
    pub fn unchanged(&self, path: &str, before: &Snapshot) -> bool {
        let Ok(Some(now)) = self.stamp(path) else {
            return false;
        };
        if now == before.stamp && before.settled {
            return true;
        }
        // Making a hard link moves the change time without writing.
        let linked = now.links != before.stamp.links
            && before.stamp
                == Stamp {
                    changed: before.stamp.changed,
                    links: before.stamp.links,
                    ..now
                };
        (now == before.stamp || linked)
            && matches!(self.observe_afresh(path), Ok(Observed::File(now)) if now.content == before.content)
    }

    /// Hashes a file again that was last hashed in the tick of its writing, so that its stamp can be
    /// trusted from now on. The snapshot stays as it is if the tick has not passed or the file changed.
    pub fn settle(&self, path: impl AsRef<Path>, snapshot: &mut Snapshot) {
        if !snapshot.settled
            && snapshot.stamp.is_settled()
            && let Ok(Observed::File(now)) = self.observe_afresh(path)
            && (now.stamp, now.content) == (snapshot.stamp, snapshot.content)
        {
            *snapshot = now;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a coarse clock, two writes in one tick leave the same stamp.
    #[test]
    fn an_unsettled_snapshot_is_never_believed_by_its_stamp() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("a"), "second write").unwrap();
        let folder = Folder::open(dir.path()).unwrap();
        let first = Snapshot::unsettled(
            folder.stamp("a").unwrap().unwrap(),
            Digest::of(b"first  write"),
        );
        let mut journal = Journal::open(&dir.path().join("state"), 1);
        first.remember("a", &mut journal);
        assert!(!folder.unchanged("a", &first));
        let seen = folder.observe("a", &journal).unwrap();
        assert_eq!(
            seen.file().unwrap().content.digest,
            Digest::of(b"second write")
        );
    }
}

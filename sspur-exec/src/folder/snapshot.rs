//! What the files of a build folder hold. A file is hashed unless the journal has a digest for its stamp.

use super::observed::Observation;
use super::{FileTime, Journal, Stamp, digest_and_size, table};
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
    /// It was hashed in a later clock tick than it was written, so any further write changes its stamp.
    pub settled: bool,
    /// Whether the journal holds it already.
    pub(crate) remembered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Missing,
    /// A directory, or anything else that is not a regular file, such as a device.
    Other(Stamp),
    File(Snapshot),
}

impl FileStatus {
    pub fn file(&self) -> Option<&Snapshot> {
        match self {
            Self::File(snapshot) => Some(snapshot),
            _ => None,
        }
    }
}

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

    pub(crate) fn recall(path: &Path, stamp: Stamp, journal: &Journal) -> Option<Self> {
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

    /// Puts the stamp and digest in the journal, so that the next build need not hash the file. An
    /// unsettled snapshot gets an empty entry, which says only that the file was there.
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
    pub fn observe(&self, path: impl AsRef<Path>, journal: &Journal) -> io::Result<FileStatus> {
        self.look(path.as_ref(), self.stamp(&path)?, Some(journal))
    }

    /// Looks at a file and hashes it.
    pub fn observe_afresh(&self, path: impl AsRef<Path>) -> io::Result<FileStatus> {
        self.look(path.as_ref(), self.stamp(&path)?, None)
    }

    /// [`Self::observe`] on all cores. `path` names the file for each place in `slots`, or skips
    /// that place, and `fill` stores what was found.
    pub fn observe_all<'p, T: Send>(
        &self,
        journal: &Journal,
        slots: &mut [T],
        path: impl Fn(usize, &T) -> Option<&'p Path> + Sync,
        fill: impl Fn(usize, &mut T, io::Result<FileStatus>) + Sync,
    ) {
        let observe_chunk = |(chunk, slots): (usize, &mut [T])| {
            let places = (chunk * FILES_PER_THREAD..).zip(slots);
            let files = places.filter_map(|(place, slot)| Some((place, path(place, slot)?, slot)));
            // All the `stat` calls come first. The look-ups in the journal then follow each other
            // closely, so the processor can overlap their cache misses.
            let stamped: Vec<_> = files.map(|file| (self.stamp(file.1), file)).collect();
            for (stamp, (place, path, slot)) in stamped {
                fill(
                    place,
                    slot,
                    stamp.and_then(|stamp| self.look(path, stamp, Some(journal))),
                );
            }
        };
        if slots.len() < 2 * FILES_PER_THREAD {
            slots
                .chunks_mut(FILES_PER_THREAD)
                .enumerate()
                .for_each(observe_chunk);
        } else {
            slots
                .par_chunks_mut(FILES_PER_THREAD)
                .enumerate()
                .for_each(observe_chunk);
        }
    }

    fn look(
        &self,
        path: &Path,
        stamp: Option<Stamp>,
        journal: Option<&Journal>,
    ) -> io::Result<FileStatus> {
        let Some(stamp) = stamp else {
            return Ok(FileStatus::Missing);
        };
        if !stamp.is_file() {
            return Ok(FileStatus::Other(stamp));
        }
        if let Some(known) = journal.and_then(|journal| Snapshot::recall(path, stamp, journal)) {
            return Ok(FileStatus::File(known));
        }
        if stamp.size >= WORTH_A_TICK {
            stamp.wait_until_settled();
        }
        let tick = FileTime::tick();
        let file = self.open_file(path)?;
        // The path may have been given to another file since the first look.
        let stamp = Stamp::from(rustix::fs::fstat(&file)?);
        let (digest, _) = digest_and_size(&file)?;
        Ok(FileStatus::File(Snapshot {
            settled: stamp.was_settled_at(tick),
            ..Snapshot::unsettled(stamp, digest)
        }))
    }

    /// Whether the file has not been written since `before`, not even to change it and change it back.
    pub fn unchanged(&self, path: &str, before: &Snapshot) -> bool {
        let Ok(Some(now)) = self.stamp(path) else {
            return false;
        };
        // Making a hard link moves the change time without writing, so then the contents decide.
        let Stamp { changed, links, .. } = before.stamp;
        let observation = match now.links != links
            && before.stamp
                == (Stamp {
                    changed,
                    links,
                    ..now
                }) {
            true => Observation::Recent(now, before.content.digest),
            false => before.into(),
        };
        observation.holds(Some(now), || self.open_file(path))
    }

    /// Marks a snapshot as settled if the tick of its writing has passed and the file is still the same.
    pub fn settle(&self, path: impl AsRef<Path>, snapshot: &mut Snapshot) {
        snapshot.settled = snapshot.settled
            || snapshot.stamp.is_settled()
                && Observation::from(&*snapshot)
                    .holds(self.stamp(&path).ok().flatten(), || self.open_file(&path));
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

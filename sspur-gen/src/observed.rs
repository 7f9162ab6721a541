//! Remembers how the files that a piece of work read looked, to tell later, mostly by `stat`
//! alone, that none has changed.

use serde::{Deserialize, Serialize};
use sspur_counters::count;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// File times advance in ticks, so a write in the tick of the one before it leaves no trace.
const FINE_TICK: Duration = Duration::from_millis(20);
/// The tick of file systems that keep whole seconds, of which FAT has the longest.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// Files, with what was seen of each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    files: Vec<(OsString, Seen)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Seen {
    Missing,
    /// Only where the path leads matters, not what is in it.
    Folder { device: u64, inode: u64 },
    File(Stamp),
    /// Changed so lately that its stamp could survive another write; its contents decide.
    Recent(Stamp, [u8; 32]),
}

/// The change time is here because, unlike the modification time, no program can set it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

/// Whether observations still hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Changed,
    Unchanged,
    /// Unchanged, and saving the observations again will spare the next look some hashing.
    Settled,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Stamp {
        Stamp {
            inode: metadata.ino(),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    fn is_recent(&self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = if nanoseconds == 0 { COARSE_TICK } else { FINE_TICK };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        SystemTime::now() < UNIX_EPOCH + changed + tick
    }
}

impl Observed {
    /// Reads a file, and notes it or its absence.
    pub fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        count!("files.opened");
        let mut file = fs::File::open(path).inspect_err(|_| self.push(path, Seen::Missing))?;
        let stamp = Stamp::of(&file.metadata()?);
        // Judged before reading: a write that comes after the judgement is then in a later tick.
        let recent = stamp.is_recent();
        let mut bytes = Vec::with_capacity(stamp.size as usize);
        file.read_to_end(&mut bytes)?;
        let seen = match recent {
            true => Seen::Recent(stamp, blake3::hash(&bytes).into()),
            false => Seen::File(stamp),
        };
        self.push(path, seen);
        Ok(bytes)
    }

    /// Notes a file, a folder or an absence, and says whether something is there.
    pub fn note(&mut self, path: &Path) -> bool {
        let Ok(metadata) = fs::metadata(path) else {
            self.push(path, Seen::Missing);
            return false;
        };
        let stamp = Stamp::of(&metadata);
        if metadata.is_dir() {
            let (device, inode) = (metadata.dev(), metadata.ino());
            self.push(path, Seen::Folder { device, inode });
        } else if metadata.is_file() && stamp.is_recent() {
            // A file that cannot be read is noted as missing, which never holds.
            if self.read(path).is_err() {
                self.push(path, Seen::Missing);
            }
        } else {
            self.push(path, Seen::File(stamp));
        }
        true
    }

    /// Says whether something is at `path`, and notes only an absence: what is there will be read.
    pub fn exists(&mut self, path: &Path) -> bool {
        let exists = path.exists();
        if !exists {
            self.push(path, Seen::Missing);
        }
        exists
    }

    /// Takes over another set of observations.
    pub fn extend(&mut self, other: &Observed) {
        self.files.extend_from_slice(&other.files);
    }

    /// The files that were there, and the absences; no folder.
    pub fn paths(&self) -> impl Iterator<Item = (&Path, bool)> {
        self.files.iter().filter_map(|(path, seen)| match seen {
            Seen::Folder { .. } => None,
            Seen::Missing => Some((Path::new(path), false)),
            Seen::File(_) | Seen::Recent(..) => Some((Path::new(path), true)),
        })
    }

    /// Looks at every file again.
    pub fn verify(&mut self) -> Verdict {
        let mut verdict = Verdict::Unchanged;
        for (path, seen) in &mut self.files {
            let holds = match (&*seen, fs::metadata(&*path)) {
                (Seen::Missing, found) => found.is_err(),
                (_, Err(_)) => false,
                (Seen::Folder { device, inode }, Ok(now)) => (now.dev(), now.ino()) == (*device, *inode),
                (Seen::File(stamp), Ok(now)) => *stamp == Stamp::of(&now),
                (&Seen::Recent(stamp, digest), Ok(now)) => {
                    if !stamp.is_recent() {
                        *seen = Seen::File(stamp);
                        verdict = Verdict::Settled;
                    }
                    stamp == Stamp::of(&now) && fs::read(&*path).is_ok_and(|bytes| blake3::hash(&bytes) == digest)
                }
            };
            if !holds {
                return Verdict::Changed;
            }
        }
        verdict
    }

    fn push(&mut self, path: &Path, seen: Seen) {
        self.files.push((path.into(), seen));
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
            assert_ne!(observed.clone().verify(), Verdict::Changed);
            fs::write(&path, "two").unwrap();
            let file = fs::File::options().write(true).open(&path).unwrap();
            file.set_modified(modified).unwrap();
            assert_eq!(observed.verify(), Verdict::Changed);
        }
    }

    #[test]
    fn a_file_that_appears_is_a_change_and_one_in_a_noted_folder_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let mut observed = Observed::default();
        assert!(observed.note(folder.path()));
        assert!(!observed.exists(&folder.path().join("a")));
        fs::write(folder.path().join("b"), "").unwrap();
        assert_eq!(observed.verify(), Verdict::Unchanged);
        fs::write(folder.path().join("a"), "").unwrap();
        assert_eq!(observed.verify(), Verdict::Changed);
    }
}

//! A file's metadata, or stamp, and when it can stand for the file's contents.
//!
//! The kernel dates files by a clock that advances every few milliseconds. Two writes in one such
//! tick can leave the same stamp. A stamp is settled once its tick has passed: from then on, any
//! write changes it.

use rustix::fs::{FileType, Stat};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const SECOND: i64 = 1_000_000_000;

/// Nanoseconds since 1970 on the clock that the kernel stamps files with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileTime(pub i64);

impl FileTime {
    fn new(seconds: i64, nanoseconds: i64) -> Self {
        Self(seconds.saturating_mul(SECOND).saturating_add(nanoseconds))
    }

    /// No file written from now on gets an earlier time. It advances in ticks of a few milliseconds.
    pub fn tick() -> Self {
        let now = clock_gettime(ClockId::RealtimeCoarse);
        Self::new(now.tv_sec, now.tv_nsec)
    }

    /// No file written so far has a later time.
    pub fn now() -> Self {
        let now = clock_gettime(ClockId::Realtime);
        Self::new(now.tv_sec, now.tv_nsec)
    }

    /// Sleeps until the tick is past this time, unless that is more than a few ticks away.
    pub fn wait_until_past(self) {
        while (0..SECOND / 20).contains(&self.0.saturating_sub(Self::tick().0)) {
            std::thread::sleep(Duration::from_micros(500));
        }
    }
}

/// What `stat` says of a file. It includes the change time, which no program can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub modified: FileTime,
    pub changed: FileTime,
    pub inode: u64,
    pub size: u64,
    pub mode: u32,
    pub links: u32,
}

impl From<Stat> for Stamp {
    fn from(stat: Stat) -> Self {
        Self {
            modified: FileTime::new(stat.st_mtime, stat.st_mtime_nsec as i64),
            changed: FileTime::new(stat.st_ctime, stat.st_ctime_nsec as i64),
            inode: stat.st_ino,
            size: stat.st_size as u64,
            mode: stat.st_mode,
            links: stat.st_nlink as u32,
        }
    }
}

impl Stamp {
    /// No file has this one.
    pub const NONE: Self = Self {
        modified: FileTime(0),
        changed: FileTime(0),
        inode: 0,
        size: 0,
        mode: 0,
        links: 0,
    };

    /// Follows symbolic links. `None` if the file cannot be reached.
    pub fn of(path: &Path) -> Option<Self> {
        rustix::fs::stat(path).ok().map(Self::from)
    }

    pub fn is_file(&self) -> bool {
        FileType::from_raw_mode(self.mode).is_file()
    }

    pub fn is_dir(&self) -> bool {
        FileType::from_raw_mode(self.mode).is_dir()
    }

    pub fn is_link(&self) -> bool {
        FileType::from_raw_mode(self.mode).is_symlink()
    }

    pub fn is_executable(&self) -> bool {
        self.mode & 0o111 != 0
    }

    /// Whether every write from now on changes the stamp. Ask before reading the file.
    pub fn is_settled(&self) -> bool {
        self.was_settled_at(FileTime::tick())
    }

    pub fn was_settled_at(&self, tick: FileTime) -> bool {
        // A time with no fraction suggests a file system that keeps only seconds. FAT keeps every other.
        let resolution = if self.changed.0 % SECOND == 0 {
            2 * SECOND
        } else {
            0
        };
        self.changed.0.saturating_add(resolution) < tick.0
    }

    /// Waits for a clock tick if that settles the stamp, and says whether it is settled.
    pub fn wait_until_settled(&self) -> bool {
        self.changed.wait_until_past();
        self.is_settled()
    }
}

/// The first of `candidates` that is the regular file at `path`, through whatever links.
pub fn find_same_file(path: &Path, candidates: impl FnOnce() -> Vec<PathBuf>) -> Option<PathBuf> {
    let stamp = Stamp::of(path).filter(Stamp::is_file)?;
    (candidates().into_iter()).find(|candidate| Stamp::of(candidate) == Some(stamp))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed_at(time: i64) -> Stamp {
        Stamp {
            modified: FileTime(0),
            changed: FileTime(time),
            inode: 1,
            size: 1,
            mode: 0,
            links: 1,
        }
    }

    #[test]
    fn a_file_written_in_the_current_tick_is_not_settled() {
        assert!(!changed_at(SECOND + 5).was_settled_at(FileTime(SECOND + 5)));
        assert!(changed_at(SECOND + 5).was_settled_at(FileTime(SECOND + 6)));
    }

    #[test]
    fn whole_second_times_settle_two_seconds_later() {
        assert!(!changed_at(SECOND).was_settled_at(FileTime(2 * SECOND + 5)));
        assert!(changed_at(SECOND).was_settled_at(FileTime(3 * SECOND + 5)));
    }
}

//! What the files hold. A file is looked at again only after a step that may have changed it.

use crate::folder::{FileStatus, Folder, Journal, Observed, Snapshot, Stamp, short};
use crate::ninja::files::{FileId, Files};
use rustc_hash::FxHashSet;
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use xxhash_rust::xxh3::xxh3_64;

/// Fewer files than this are looked at one by one, as they are needed.
const MIN_PREFETCH: usize = 256;

/// Combines two hashes, in which their order counts.
pub fn mix(first: u64, second: u64) -> u64 {
    xxh3_64([first, second].map(u64::to_le_bytes).as_flattened())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Missing,
    File,
    /// A directory, a device or an unreadable file, whose time stands for its content.
    Opaque,
}

/// What the log needs to know of a file.
#[derive(Clone, Copy)]
pub struct FileInfo {
    pub kind: FileKind,
    /// Whether the next build can tell the content from the stamp.
    pub settled: bool,
    /// The value of [`Disk::epoch`] when the file was looked at, or 0 if it never was.
    epoch: u32,
    pub content: u64,
    pub stamp: Stamp,
}

impl FileInfo {
    const MISSING: Self = Self {
        kind: FileKind::Missing,
        settled: true,
        epoch: 0,
        content: 0,
        stamp: Stamp::NONE,
    };

    fn new(kind: FileKind, stamp: Stamp, content: u64, settled: bool) -> Self {
        Self {
            kind,
            settled,
            epoch: 0,
            content,
            stamp,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.kind == FileKind::File && self.stamp.size == 0
    }

    pub fn exists(&self) -> bool {
        self.kind != FileKind::Missing
    }
}

/// Also returns the snapshot, if the journal does not have it yet.
fn summarize(
    files: &Files,
    file: FileId,
    observed: io::Result<FileStatus>,
) -> (FileInfo, Option<Box<Snapshot>>) {
    let stamp = match observed {
        Ok(FileStatus::File(snapshot)) => {
            let content = short(snapshot.content.digest);
            let seen = FileInfo::new(FileKind::File, snapshot.stamp, content, snapshot.settled);
            let is_news = snapshot.settled && !snapshot.remembered;
            return (seen, is_news.then(|| Box::new(snapshot)));
        }
        Ok(FileStatus::Missing) => None,
        Ok(FileStatus::Other(stamp)) => Some(stamp),
        Err(_) => Stamp::of(files.path(file)),
    };
    let opaque =
        |stamp: Stamp| FileInfo::new(FileKind::Opaque, stamp, stamp.modified.0 as u64, true);
    (stamp.map_or(FileInfo::MISSING, opaque), None)
}

pub struct Disk<'a> {
    pub folder: &'a Folder,
    seen: Vec<FileInfo>,
    /// One more than the number of steps that have ended.
    epoch: u32,
    /// Its value after the last step that may have written any file.
    last_change_anywhere: u32,
    /// The inodes of the files that restoring may have replaced.
    replaced: FxHashSet<u64>,
    unsaved: Vec<(FileId, Box<Snapshot>)>,
    /// Some file was too fresh for its stamp to vouch for what the build took it to hold.
    saw_unsettled: bool,
}

impl<'a> Disk<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self {
            folder,
            seen: Vec::new(),
            epoch: 1,
            last_change_anywhere: 1,
            replaced: FxHashSet::default(),
            unsaved: Vec::new(),
            saw_unsettled: false,
        }
    }

    /// These files may be replaced by restoring. Any other name may lead to them too.
    pub fn expect_restoring<'p>(&mut self, files: impl Iterator<Item = &'p Path>) {
        let stamps = files.filter_map(Stamp::of);
        self.replaced.extend(stamps.map(|stamp| stamp.inode));
    }

    /// A step has ended. Unless it `only_restored` its outputs, it may have written any file.
    pub fn invalidate(&mut self, only_restored: bool) {
        self.epoch += 1;
        if !only_restored {
            self.last_change_anywhere = self.epoch;
        }
    }

    fn current(&self, file: FileId) -> Option<FileInfo> {
        let is_untouched = |seen: &FileInfo| {
            seen.epoch >= self.last_change_anywhere
                && seen.kind == FileKind::File
                && !self.replaced.contains(&seen.stamp.inode)
        };
        let seen = self.seen.get(file.index()).copied();
        seen.filter(|seen| seen.epoch == self.epoch || is_untouched(seen))
    }

    pub fn look(&mut self, files: &Files, journal: &Journal, file: FileId) -> FileInfo {
        self.current(file).unwrap_or_else(|| {
            let observed = self.folder.observe(files.path(file), journal);
            self.accept(files, file, observed)
        })
    }

    /// Takes over what a worker thread found out about a file.
    pub fn accept(
        &mut self,
        files: &Files,
        file: FileId,
        observed: io::Result<FileStatus>,
    ) -> FileInfo {
        let (mut seen, news) = summarize(files, file, observed);
        seen.epoch = self.epoch;
        if file.index() >= self.seen.len() {
            self.seen.resize(files.count(), FileInfo::MISSING);
        }
        self.seen[file.index()] = seen;
        self.unsaved.extend(news.map(|snapshot| (file, snapshot)));
        seen
    }

    /// Looks ahead, on all cores, at the files that are marked in `wanted`.
    pub fn prefetch(&mut self, files: &Files, journal: &Journal, wanted: &[bool]) {
        if wanted.iter().filter(|&&wanted| wanted).count() < MIN_PREFETCH {
            return;
        }
        self.seen.resize(files.count(), FileInfo::MISSING);
        let (epoch, unsaved) = (self.epoch, Mutex::new(&mut self.unsaved));
        let path = |index: usize, seen: &FileInfo| {
            (wanted[index] && seen.epoch != epoch).then(|| files.path(FileId::at(index)))
        };
        self.folder
            .observe_all(journal, &mut self.seen, path, |index, slot, status| {
                let (seen, news) = summarize(files, FileId::at(index), status);
                *slot = FileInfo { epoch, ..seen };
                if let Some(snapshot) = news {
                    unsaved
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .push((FileId::at(index), snapshot));
                }
            });
    }

    /// Hashes again the files that were too fresh to trust, so that the next build need not.
    pub fn settle(&mut self, files: &Files, journal: &Journal) {
        for (file, index) in files.ids().zip(0..self.seen.len()) {
            if !self.seen[index].settled {
                self.saw_unsettled = true;
                self.accept(files, file, self.folder.observe(files.path(file), journal));
            }
        }
    }

    /// The stamps of all files that were looked at, if those vouch for them. Ask after [`Self::settle`].
    pub fn observed(&self, files: &Files) -> Option<Observed> {
        let mut observed = Observed::default();
        let looked_at = files.ids().zip(&self.seen).filter(|it| it.1.epoch > 0);
        for (file, seen) in looked_at {
            observed.add_stamp(files.path(file).into(), seen.exists().then_some(seen.stamp));
        }
        (!self.saw_unsettled).then_some(observed)
    }

    /// Puts the digests that were computed since the last call in the journal.
    pub fn save(&mut self, files: &Files, journal: &mut Journal) {
        for (file, snapshot) in self.unsaved.drain(..) {
            snapshot.remember(files.path(file), journal);
        }
    }
}

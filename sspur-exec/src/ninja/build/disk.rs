//! What the files hold, looked at once between one command's end and the next.

use std::io;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::files::{Folder, Observed, Snapshot};
use crate::journal::Journal;
use crate::ninja::files::{FileId, Files};
use crate::stamp::{FileTime, Stamp};

/// Fewer files than this are not worth waking another thread for.
const FILES_PER_THREAD: usize = 128;

/// Combines two hashes, in which their order counts.
pub fn mix(first: u64, second: u64) -> u64 {
    xxh3_64([first, second].map(u64::to_le_bytes).as_flattened())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Missing,
    File,
    /// A directory, a device or an unreadable file, whose time stands for its content.
    Opaque,
}

/// One look at a file.
#[derive(Clone, Copy)]
pub struct Seen {
    pub kind: Kind,
    /// Whether the next build can tell the content from the stamp.
    pub settled: bool,
    /// When it was taken, in ended commands from one; zero if never.
    epoch: u32,
    pub content: u64,
    pub modified: FileTime,
    pub changed: FileTime,
}

impl Seen {
    const MISSING: Self = Self {
        kind: Kind::Missing,
        settled: true,
        epoch: 0,
        content: 0,
        modified: FileTime(0),
        changed: FileTime(0),
    };

    fn new(kind: Kind, stamp: Stamp, content: u64, settled: bool) -> Self {
        Self {
            kind,
            settled,
            epoch: 0,
            content,
            modified: stamp.modified,
            changed: stamp.changed,
        }
    }

    pub fn exists(&self) -> bool {
        self.kind != Kind::Missing
    }
}

/// A look, and what the journal has yet to learn from it.
type Sighting = (Seen, Option<Box<Snapshot>>);

fn sighting(files: &Files, file: FileId, observed: io::Result<Observed>) -> Sighting {
    let stamp = match observed {
        Ok(Observed::File(snapshot)) => {
            let content = u64::from_le_bytes(snapshot.content.digest.0.as_chunks().0[0]);
            let seen = Seen::new(Kind::File, snapshot.stamp, content, snapshot.settled);
            let is_news = snapshot.settled && !snapshot.remembered;
            return (seen, is_news.then(|| Box::new(snapshot)));
        }
        Ok(Observed::Missing) => None,
        Ok(Observed::Directory(stamp)) => Some(stamp),
        Err(_) => Stamp::of(files.path(file)),
    };
    let opaque = |stamp: Stamp| Seen::new(Kind::Opaque, stamp, stamp.modified.0 as u64, true);
    (stamp.map_or(Seen::MISSING, opaque), None)
}

pub struct Disk<'a> {
    pub folder: &'a Folder,
    seen: Vec<Seen>,
    epoch: u32,
    unsaved: Vec<(FileId, Box<Snapshot>)>,
}

impl<'a> Disk<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self {
            folder,
            seen: Vec::new(),
            epoch: 1,
            unsaved: Vec::new(),
        }
    }

    /// A command has ended. It may have written any file, declared or not.
    pub fn distrust(&mut self) {
        self.epoch += 1;
    }

    fn current(&self, file: FileId) -> Option<Seen> {
        let seen = self.seen.get(file.index());
        seen.filter(|seen| seen.epoch == self.epoch).copied()
    }

    pub fn look(&mut self, files: &Files, journal: &Journal, file: FileId) -> Seen {
        self.current(file).unwrap_or_else(|| {
            let observed = self.folder.observe(files.path(file), journal);
            self.accept(files, file, observed)
        })
    }

    /// Takes a look that a worker thread has had.
    pub fn accept(&mut self, files: &Files, file: FileId, observed: io::Result<Observed>) -> Seen {
        let (mut seen, news) = sighting(files, file, observed);
        seen.epoch = self.epoch;
        if file.index() >= self.seen.len() {
            self.seen.resize(files.count(), Seen::MISSING);
        }
        self.seen[file.index()] = seen;
        self.unsaved.extend(news.map(|snapshot| (file, snapshot)));
        seen
    }

    /// Looks ahead, on all cores, at the files that are marked in `wanted`.
    pub fn survey(&mut self, files: &Files, journal: &Journal, wanted: &[bool]) {
        if wanted.iter().filter(|&&wanted| wanted).count() < 2 * FILES_PER_THREAD {
            return;
        }
        self.seen.resize(files.count(), Seen::MISSING);
        let (folder, epoch) = (self.folder, self.epoch);
        let shares = (self.seen.par_chunks_mut(FILES_PER_THREAD).enumerate()).flat_map_iter(
            |(number, slots)| {
                let first = number * FILES_PER_THREAD;
                let is_due = |&index: &usize| wanted[index] && slots[index - first].epoch != epoch;
                let due: Vec<_> = (first..first + slots.len())
                    .filter(is_due)
                    .map(FileId::at)
                    .collect();
                let paths: Vec<_> = due.iter().map(|&file| files.path(file)).collect();
                let observed = due.into_iter().zip(folder.observe_all(&paths, journal));
                observed.filter_map(move |(file, observed)| {
                    let (seen, news) = sighting(files, file, observed);
                    slots[file.index() - first] = Seen { epoch, ..seen };
                    Some((file, news?))
                })
            },
        );
        self.unsaved.par_extend(shares);
    }

    /// Hashes again the files that were too fresh to trust, so that the next build need not.
    pub fn settle(&mut self, files: &Files, journal: &Journal) {
        for (file, index) in files.ids().zip(0..self.seen.len()) {
            if !self.seen[index].settled {
                self.accept(files, file, self.folder.observe(files.path(file), journal));
            }
        }
    }

    /// Puts the digests that were computed since the last call in the journal.
    pub fn save(&mut self, files: &Files, journal: &mut Journal) {
        for (file, snapshot) in self.unsaved.drain(..) {
            snapshot.remember(files.path(file), journal);
        }
    }
}

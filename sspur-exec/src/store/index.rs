//! The store's index: an append-only file of fixed-size entries that say where things are.

use rustc_hash::FxHashMap;
use sspur_graph::Digest;
use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

pub(super) const ENTRY_SIZE: u64 = 32;

/// The first bytes of a digest. What is read is checked against all of it, so a clash is only a miss.
pub(super) fn short(digest: Digest) -> u64 {
    u64::from_le_bytes(digest.0.as_chunks().0[0])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub pack: u64,
    pub offset: u64,
    pub length: u64,
}

pub(super) fn encode(entries: impl Iterator<Item = (u64, Place)>) -> Vec<u8> {
    entries
        .flat_map(|(id, place)| [id, place.pack, place.offset, place.length])
        .flat_map(u64::to_le_bytes)
        .collect()
}

pub(super) struct Index {
    path: PathBuf,
    file: Option<File>,
    read_up_to: u64,
    pub places: FxHashMap<u64, Place>,
    /// The size of the store, as far as the entries tell.
    pub bytes: u64,
}

impl Index {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            read_up_to: 0,
            places: FxHashMap::default(),
            bytes: 0,
        }
    }

    /// Reads the entries that any process has added. An unreadable index has none.
    pub fn refresh(&mut self) {
        let current = self
            .file
            .as_ref()
            .and_then(|file| file.metadata().ok())
            .filter(|data| data.nlink() > 0);
        let length = match current {
            Some(metadata) => metadata.len(),
            None => {
                *self = Self::new(std::mem::take(&mut self.path));
                self.file = File::open(&self.path).ok();
                self.file
                    .as_ref()
                    .and_then(|file| file.metadata().ok())
                    .map_or(0, |data| data.len())
            }
        };
        let mut bytes =
            vec![0; (length.saturating_sub(self.read_up_to) / ENTRY_SIZE * ENTRY_SIZE) as usize];
        if self
            .file
            .as_ref()
            .is_none_or(|file| file.read_exact_at(&mut bytes, self.read_up_to).is_err())
        {
            return;
        }
        self.read_up_to += bytes.len() as u64;
        self.places.reserve(bytes.len() / ENTRY_SIZE as usize);
        for entry in bytes.as_chunks::<8>().0.as_chunks::<4>().0 {
            let [id, pack, offset, length] = entry.map(u64::from_le_bytes);
            self.places.insert(
                id,
                Place {
                    pack,
                    offset,
                    length,
                },
            );
            self.bytes = self.bytes.saturating_add(length).saturating_add(ENTRY_SIZE);
        }
    }

    /// Runs `action` on the index file and its length while no other process may change it.
    pub fn locked<T>(&self, action: impl FnOnce(&File, u64) -> io::Result<T>) -> io::Result<T> {
        loop {
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&self.path)?;
            file.lock()?;
            let metadata = file.metadata()?;
            // A trim replaces the file, perhaps while we waited for it.
            if metadata.nlink() > 0 {
                let result = action(&file, metadata.len());
                // Closing would not unlock it while a child that is being started has a copy.
                file.unlock()?;
                return result;
            }
        }
    }

    pub fn append(&self, entries: &[(u64, Place)]) -> io::Result<()> {
        let bytes = encode(entries.iter().copied());
        // Writing over a torn last entry keeps the later ones aligned.
        self.locked(|file, length| file.write_all_at(&bytes, length - length % ENTRY_SIZE))
    }
}

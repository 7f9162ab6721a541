//! What a folder keeps between builds: a map that is loaded in one read and saved by appending.
//!
//! The file is a run of frames, each a length, a checksum and some entries. A later entry replaces
//! an earlier one, and reading stops at the first bad frame, so a torn file only loses its last entries.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const FRAME_HEADER: usize = 12;
const ENTRY_HEADER: usize = 9;
const REMOVED: u32 = u32::MAX;

/// The tables of a graph's journal. A Ninja log shares `FILES`, and numbers its own from 16 up.
pub mod table {
    pub const FILES: u8 = 0;
    pub const NODES: u8 = 1;
    pub const TOOLS: u8 = 2;
    pub const PAGES: u8 = 3;
    pub const EDGES: u8 = 4;
}

struct Entry<'a> {
    table: u8,
    key: &'a [u8],
    value: Option<&'a [u8]>,
    length: usize,
}

impl<'a> Entry<'a> {
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (&table, rest) = bytes.split_first()?;
        let (key_length, rest) = rest.split_first_chunk()?;
        let (value_length, rest) = rest.split_first_chunk()?;
        let (key, rest) = rest.split_at_checked(u32::from_le_bytes(*key_length) as usize)?;
        let value = match u32::from_le_bytes(*value_length) {
            REMOVED => None,
            length => Some(rest.get(..length as usize)?),
        };
        let length = ENTRY_HEADER + key.len() + value.map_or(0, <[u8]>::len);
        Some(Self {
            table,
            key,
            value,
            length,
        })
    }

    fn at(bytes: &'a [u8], offset: usize) -> Self {
        Self::read(&bytes[offset..]).expect("only whole entries are indexed")
    }
}

fn hash(table: u8, key: &[u8]) -> u64 {
    FxBuildHasher.hash_one((table, key))
}

fn checksum(version: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(version);
    hasher.update(bytes);
    hasher.finalize()
}

fn frame(version: u32, entries: &[u8]) -> Vec<u8> {
    let length = (entries.len() as u64).to_le_bytes();
    [
        &length[..],
        &checksum(version, entries).to_le_bytes(),
        entries,
    ]
    .concat()
}

/// The length of the entries in the frame that `bytes` start with, if it is whole.
fn frame_length(version: u32, bytes: &[u8]) -> Option<usize> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (expected, rest) = rest.split_first_chunk()?;
    let entries = rest.get(..usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
    (checksum(version, entries) == u32::from_le_bytes(*expected)).then_some(entries.len())
}

pub struct Journal {
    path: PathBuf,
    /// The layout of the values. It seeds the checksums, so a file of another version reads as empty.
    version: u32,
    bytes: Vec<u8>,
    /// Each key's hash and the offset of its latest entry.
    entries: HashTable<(u64, usize)>,
    /// Entries from this offset on are not in the file yet.
    saved: usize,
    superseded: usize,
    /// Nothing appended after a bad frame could be read, so the file must be written anew.
    torn: bool,
}

impl Journal {
    /// A file that is missing or unreadable gives an empty journal.
    pub fn open(path: &Path, version: u32) -> Self {
        let bytes = fs::read(path).unwrap_or_default();
        let entries = HashTable::with_capacity(bytes.len() / 160);
        let mut journal = Self {
            path: path.into(),
            version,
            bytes,
            entries,
            saved: 0,
            superseded: 0,
            torn: false,
        };
        while let Some(length) = frame_length(version, &journal.bytes[journal.saved..]) {
            let mut offset = journal.saved + FRAME_HEADER;
            journal.saved = offset + length;
            while Entry::read(&journal.bytes[offset..journal.saved]).is_some() {
                offset += journal.index(offset);
            }
        }
        journal.torn = journal.saved < journal.bytes.len();
        journal.bytes.truncate(journal.saved);
        journal
    }

    /// Makes the entry at `offset` the current one for its key, and returns its length.
    fn index(&mut self, offset: usize) -> usize {
        let new = Entry::at(&self.bytes, offset);
        let hash = hash(new.table, new.key);
        let same = |&(other, at): &(u64, usize)| {
            other == hash && {
                let old = Entry::at(&self.bytes, at);
                (old.table, old.key) == (new.table, new.key)
            }
        };
        let mut slot = self
            .entries
            .entry(hash, same, |&(hash, _)| hash)
            .or_insert((hash, offset));
        let previous = std::mem::replace(&mut slot.get_mut().1, offset);
        if previous != offset {
            self.superseded += Entry::at(&self.bytes, previous).length;
        }
        new.length
    }

    pub fn get(&self, table: u8, key: &[u8]) -> Option<&[u8]> {
        let hash = hash(table, key);
        let candidates = self
            .entries
            .iter_hash(hash)
            .filter(|(other, _)| *other == hash);
        let mut entries = candidates.map(|&(_, at)| Entry::at(&self.bytes, at));
        entries
            .find(|entry| (entry.table, entry.key) == (table, key))?
            .value
    }

    /// The keys and values of a table, in no particular order.
    pub fn entries(&self, table: u8) -> impl Iterator<Item = (&[u8], &[u8])> {
        let entries = (self.entries.iter()).map(|&(_, at)| Entry::at(&self.bytes, at));
        let entries = entries.filter(move |entry| entry.table == table);
        entries.filter_map(|entry| Some((entry.key, entry.value?)))
    }

    pub fn put(&mut self, table: u8, key: &[u8], value: &[u8]) {
        self.append(table, key, Some(value));
    }

    pub fn remove(&mut self, table: u8, key: &[u8]) {
        self.append(table, key, None);
    }

    fn append(&mut self, table: u8, key: &[u8], value: Option<&[u8]>) {
        // A value too long for its length field is forgotten, which is always safe.
        let value = value.filter(|value| value.len() < REMOVED as usize);
        if self.get(table, key) == value {
            return;
        }
        let offset = self.bytes.len();
        self.bytes.push(table);
        self.bytes.extend((key.len() as u32).to_le_bytes());
        self.bytes.extend(
            value
                .map_or(REMOVED, |value| value.len() as u32)
                .to_le_bytes(),
        );
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(value.unwrap_or_default());
        self.index(offset);
    }

    /// Saves what was put since the last flush, in one write.
    pub fn flush(&mut self) -> io::Result<()> {
        if self.torn {
            return self.compact(|_, _| true);
        }
        if self.saved < self.bytes.len() {
            let mut file = File::options().append(true).create(true).open(&self.path)?;
            file.write_all(&frame(self.version, &self.bytes[self.saved..]))
                .inspect_err(|_| self.torn = true)?;
            self.saved = self.bytes.len();
        }
        Ok(())
    }

    /// Whether replaced entries take enough room for [`Self::compact`] to pay.
    pub fn is_wasteful(&self) -> bool {
        self.superseded > (self.bytes.len() / 3).max(64 << 10)
    }

    /// Rewrites the file with only the current entries whose table and key `keep` accepts.
    /// What another process appended since this one read the file is forgotten.
    pub fn compact(&mut self, keep: impl Fn(u8, &[u8]) -> bool) -> io::Result<()> {
        let mut offsets: Vec<_> = self.entries.iter().map(|&(_, at)| at).collect();
        offsets.sort_unstable();
        let mut live = Vec::new();
        for offset in offsets {
            let entry = Entry::at(&self.bytes, offset);
            if entry.value.is_some() && keep(entry.table, entry.key) {
                live.extend_from_slice(&self.bytes[offset..offset + entry.length]);
            }
        }
        let fresh = self.path.with_extension("new");
        fs::write(&fresh, frame(self.version, &live))?;
        fs::rename(&fresh, &self.path)?;
        *self = Self::open(&self.path, self.version);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_entries_win_across_reopening_and_compaction() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("state");
        let mut journal = Journal::open(&path, 1);
        journal.put(1, b"a", b"old");
        journal.put(2, b"a", b"other table");
        journal.put(1, b"b", b"removed");
        journal.flush().unwrap();
        journal.put(1, b"a", b"new");
        journal.remove(1, b"b");
        journal.flush().unwrap();
        let mut journal = Journal::open(&path, 1);
        assert_eq!(journal.get(2, b"a"), Some(&b"other table"[..]));
        journal.compact(|table, _| table == 1).unwrap();
        assert_eq!(journal.get(1, b"a"), Some(&b"new"[..]));
        assert_eq!((journal.get(1, b"b"), journal.get(2, b"a")), (None, None));
    }

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_frames_and_heals() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("state");
        let mut journal = Journal::open(&path, 1);
        journal.put(1, b"first", b"1");
        journal.flush().unwrap();
        let first_frame = fs::read(&path).unwrap().len();
        journal.put(1, b"second", b"2");
        journal.flush().unwrap();
        let whole = fs::read(&path).unwrap();
        for length in 0..whole.len() {
            fs::write(&path, &whole[..length]).unwrap();
            let mut journal = Journal::open(&path, 1);
            assert_eq!(journal.get(1, b"first").is_some(), length >= first_frame);
            assert_eq!(journal.get(1, b"second"), None);
            journal.put(1, b"third", b"3");
            journal.flush().unwrap();
            assert_eq!(Journal::open(&path, 1).get(1, b"third"), Some(&b"3"[..]));
        }
    }
}

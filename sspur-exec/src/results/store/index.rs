//! The store's index, which says where each entry is, and which all processes share.
//!
//! Readers take no lock. A writer locks the file, and either changes slots in place or renames a
//! new table over it. It then empties the old file, which sends its readers to the new one.

use super::table::{BYTES_PER_ENTRY, Entry, Location, Probe, Table, TableWriter, Totals};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(super) struct Index {
    path: PathBuf,
    /// Every new table has room for this many more entries, so that a small one is seldom copied.
    spare: u64,
    reader: Option<(File, Table)>,
    writer: Option<File>,
}

/// The index, while no other process may change it.
pub(super) struct Locked<'a> {
    path: &'a Path,
    spare: u64,
    file: &'a File,
    /// Absent if the file is empty, damaged or of another version.
    table: Option<Table>,
}

impl Index {
    /// The index of a store of at most `cap` bytes.
    pub fn new(path: PathBuf, cap: u64) -> Self {
        Self {
            path,
            spare: (cap / 1000 / BYTES_PER_ENTRY).clamp(4, 256),
            reader: None,
            writer: None,
        }
    }

    fn open(&self) -> Option<(File, Table)> {
        loop {
            let file = File::open(&self.path).ok()?;
            match Table::read(&file, file.metadata().ok()?.len()) {
                Some(table) => return Some((file, table)),
                None if is_replaced(&file) => {}
                None => return None,
            }
        }
    }

    /// Sees what any process has added. An unreadable index has no entries.
    pub fn get(&mut self, id: u64) -> Option<Location> {
        loop {
            if self.reader.is_none() {
                self.reader = self.open();
            }
            let (file, table) = self.reader.as_ref()?;
            match table.probe(file, id).ok()? {
                Probe::Found { location, .. } => return Some(location),
                Probe::EndOfFile { .. } if is_replaced(file) => self.reader = None,
                _ => return None,
            }
        }
    }

    /// What the index lists, and its own size.
    pub fn totals(&self) -> (Totals, u64) {
        self.open()
            .map(|(_, table)| (table.totals, table.file_size()))
            .unwrap_or_default()
    }

    pub fn locked<T>(&mut self, action: impl FnOnce(Locked) -> io::Result<T>) -> io::Result<T> {
        loop {
            let (file, is_new) = match self.writer.take() {
                Some(file) => (file, false),
                None => {
                    self.reader = None;
                    let mut options = File::options();
                    options.read(true).write(true).create(true).truncate(false);
                    (options.open(&self.path)?, true)
                }
            };
            file.lock()?;
            let metadata = file.metadata()?;
            // It may have been replaced, perhaps while we waited for it.
            let is_current = metadata.nlink() > 0 && (is_new || metadata.len() > 0);
            if !is_current {
                file.unlock()?;
                continue;
            }
            let result = action(Locked {
                path: &self.path,
                spare: self.spare,
                file: &file,
                table: Table::read(&file, metadata.len()),
            });
            // Closing would not unlock it while a child that is being started has a copy.
            file.unlock()?;
            self.writer = Some(file);
            return result;
        }
    }
}

fn is_replaced(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
}

impl Locked<'_> {
    /// The size of a new index with no entries. Each adds [`BYTES_PER_ENTRY`].
    pub fn base_size(&self) -> u64 {
        Table::with_capacity(self.spare, 0).file_size()
    }

    pub fn scan(&self, visit: impl FnMut(Entry) -> io::Result<()>) -> io::Result<()> {
        self.table
            .map_or(Ok(()), |table| table.scan(self.file, visit))
    }

    /// Lists `entries`, whose ids differ. If there is no table yet, `measure_packs` gives the size of
    /// all packs, so that those of a lost index count towards the cap.
    pub fn add(
        self,
        mut entries: Vec<Entry>,
        measure_packs: impl FnOnce() -> u64,
    ) -> io::Result<()> {
        let added = entries.iter().map(|(_, location)| location.length).sum();
        let Some(mut table) = self.table else {
            return self.rewrite(0, measure_packs(), |_| false, entries);
        };
        table.totals.pack_bytes = table.totals.pack_bytes.saturating_add(added);
        if table.takes_in_place(entries.len() as u64) {
            while let Some(&entry) = entries.last()
                && table.insert(self.file, entry)?
            {
                entries.pop();
            }
        }
        if entries.is_empty() {
            return table.write_header(self.file);
        }
        let totals = table.totals;
        self.rewrite(totals.entries, totals.pack_bytes, |_| true, entries)
    }

    /// Replaces the index with one of `added` and of the entries that `keep` accepts, about `kept` in number.
    pub fn rewrite(
        self,
        kept: u64,
        pack_bytes: u64,
        keep: impl Fn(Location) -> bool,
        mut added: Vec<Entry>,
    ) -> io::Result<()> {
        let fresh = self.path.with_extension("new");
        let file = File::create(&fresh)?;
        // An empty store takes no room at all.
        if pack_bytes > 0 {
            let capacity = kept + added.len() as u64 + self.spare;
            let mut writer = TableWriter::new(Table::with_capacity(capacity, pack_bytes), &file);
            added.sort_unstable_by_key(|&(id, _)| id);
            let mut added = added.into_iter().peekable();
            self.scan(|(id, location)| {
                while let Some(entry) = added.next_if(|entry| entry.0 < id) {
                    writer.push(entry)?;
                }
                let is_superseded = added.peek().is_some_and(|entry| entry.0 == id);
                match !is_superseded && keep(location) {
                    true => writer.push((id, location)),
                    false => Ok(()),
                }
            })?;
            added.try_for_each(|entry| writer.push(entry))?;
            writer.finish()?;
        }
        fs::rename(fresh, self.path)?;
        self.file.set_len(0)
    }
}

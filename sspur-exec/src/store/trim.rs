//! Keeps the store under its cap by removing the packs that were used longest ago.

use super::index::{self, ENTRY_SIZE};
use super::{INDEX, Store};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::time::SystemTime;
use std::{fs, io};

/// How much the store holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub bytes: u64,
    pub entries: usize,
    pub packs: usize,
}

struct PackFile {
    id: u64,
    bytes: u64,
    used: SystemTime,
}

impl Store {
    /// Only regular files with a name that we would have given them.
    fn packs(&self) -> Vec<PackFile> {
        let entries = walkdir::WalkDir::new(&self.dir)
            .min_depth(1)
            .max_depth(1)
            .into_iter()
            .flatten();
        let pack = |entry: walkdir::DirEntry| {
            let id =
                u64::from_str_radix(entry.file_name().to_str()?.strip_suffix(".pack")?, 16).ok()?;
            let metadata = entry
                .metadata()
                .ok()
                .filter(|data| data.is_file() && entry.path() == self.pack_path(id))?;
            Some(PackFile {
                id,
                bytes: metadata.len(),
                used: metadata.modified().ok()?,
            })
        };
        entries.filter_map(pack).collect()
    }

    pub fn usage(&self) -> Usage {
        let packs = self.packs();
        let mut state = self.state();
        state.index.refresh();
        let index_bytes = fs::metadata(self.dir.join(INDEX)).map_or(0, |metadata| metadata.len());
        let bytes = index_bytes + packs.iter().map(|pack| pack.bytes).sum::<u64>();
        Usage {
            bytes,
            entries: state.index.places.len(),
            packs: packs.len(),
        }
    }

    /// Trims if this process took the store over its cap, and then by a little more, so that the
    /// next build need not.
    pub fn trim_if_full(&self) {
        let mut state = self.state();
        if !std::mem::take(&mut state.wrote) {
            return;
        }
        state.index.refresh();
        let full = state.index.bytes > self.cap;
        drop(state);
        if full && let Err(error) = self.trim(self.cap - self.cap / 10) {
            self.give_up(&mut self.state(), &error);
        }
    }

    /// Removes the least recently used packs until at most `limit` bytes are left; 0 empties the store.
    pub fn trim(&self, limit: u64) -> io::Result<()> {
        if !self.dir.exists() {
            return Ok(());
        }
        let mut state = self.state();
        state.writers = [None, None];
        state.readers.clear();
        let mut index = index::Index::new(self.dir.join(INDEX));
        state.index.locked(|_, _| {
            index.refresh();
            let mut entries: FxHashMap<u64, Vec<_>> = FxHashMap::default();
            for (&id, &place) in &index.places {
                entries.entry(place.pack).or_default().push((id, place));
            }
            let mut packs = self.packs();
            packs.sort_by_key(|pack| Reverse(pack.used));
            let (mut total, mut kept) = (0, Vec::new());
            for pack in packs {
                let mut entries = entries.remove(&pack.id).unwrap_or_default();
                entries
                    .retain(|(_, place)| place.offset.saturating_add(place.length) <= pack.bytes);
                total += pack.bytes + entries.len() as u64 * ENTRY_SIZE;
                if total <= limit && limit > 0 {
                    kept.extend(entries);
                } else {
                    fs::remove_file(self.pack_path(pack.id))?;
                }
            }
            let fresh = self.dir.join("index.new");
            fs::write(&fresh, index::encode(kept.into_iter()))?;
            fs::rename(fresh, self.dir.join(INDEX))
        })?;
        state.index.refresh();
        Ok(())
    }
}

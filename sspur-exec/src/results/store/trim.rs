//! Keeps the store under its cap by removing the packs that were used longest ago.

use super::table::{BYTES_PER_ENTRY, Location};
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

    pub(super) fn pack_bytes(&self) -> u64 {
        self.packs().iter().map(|pack| pack.bytes).sum()
    }

    pub fn usage(&self) -> Usage {
        let packs = self.packs();
        let (totals, _) = self.state().index.totals();
        let index_bytes = fs::metadata(self.dir.join(INDEX)).map_or(0, |metadata| metadata.len());
        Usage {
            bytes: index_bytes + packs.iter().map(|pack| pack.bytes).sum::<u64>(),
            entries: totals.entries as usize,
            packs: packs.len(),
        }
    }

    /// Trims if this process took the store over its cap, and then by a little more, so that the
    /// next build need not.
    pub fn trim_if_full(&self) {
        if !std::mem::take(&mut self.state().wrote) {
            return;
        }
        self.flush();
        let (totals, index_bytes) = self.state().index.totals();
        if totals.pack_bytes.saturating_add(index_bytes) > self.cap
            && let Err(error) = self.trim(self.cap - self.cap / 10)
        {
            self.disable_writes(&mut self.state(), &error);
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
        state.index.locked(|index| {
            let mut packs = self.packs();
            packs.sort_by_key(|pack| Reverse(pack.used));
            let ranks: FxHashMap<_, _> = packs.iter().map(|pack| pack.id).zip(0..).collect();
            // The rank of the pack that holds all of an entry's bytes.
            let rank = |location: Location| {
                let end = location.offset.saturating_add(location.length);
                (ranks.get(&location.pack).copied())
                    .filter(|&rank: &usize| end <= packs[rank].bytes)
            };
            let mut counts = vec![0; packs.len()];
            index.scan(|(_, location)| {
                if let Some(rank) = rank(location) {
                    counts[rank] += 1;
                }
                Ok(())
            })?;
            let (mut kept, mut entries, mut bytes) = (0, 0, 0);
            for (pack, count) in packs.iter().zip(counts) {
                let index_bytes = index.base_size() + (entries + count) * BYTES_PER_ENTRY;
                if bytes + pack.bytes + index_bytes > limit {
                    break;
                }
                (kept, entries, bytes) = (kept + 1, entries + count, bytes + pack.bytes);
            }
            for pack in &packs[kept..] {
                fs::remove_file(self.pack_path(pack.id))?;
            }
            let is_kept = |location| rank(location).is_some_and(|rank| rank < kept);
            index.rewrite(entries, bytes, is_kept, Vec::new())
        })
    }
}

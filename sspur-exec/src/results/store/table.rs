//! The index's file format: a hash table that is read and written in place, a few slots at a time.
//!
//! The file is a header and then slots, each of four little-endian words. Collisions are resolved by
//! linear probing, which runs on past the last slot instead of wrapping around. An entry's home slot
//! rises with its id, so one pass in constant memory copies a table to another of any size.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

/// It divides a page, so a process that is killed leaves no slot half written.
const SLOT: usize = 32;
const MAGIC: u64 = u64::from_le_bytes(*b"sspurix2");
/// A new table has this many slots for each entry, and is full at twice as many entries.
const SLOTS_PER_ENTRY: u64 = 3;
pub(super) const BYTES_PER_ENTRY: u64 = SLOTS_PER_ENTRY * SLOT as u64;
/// One read of this many slots nearly always ends a search.
const SLOTS_PER_PROBE: usize = 16;
/// No entry is further from its home slot, so damage cannot make a search long.
const MAX_DISTANCE: u64 = 1024;
const BUFFER: usize = 64 << 10;

/// Where an entry's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub pack: u64,
    pub offset: u64,
    /// Never 0, which marks an empty slot.
    pub length: u64,
}

pub(super) type Entry = (u64, Location);

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub entries: u64,
    pub pack_bytes: u64,
}

/// How the search for an id ended.
pub(super) enum Probe {
    Found { slot: u64, location: Location },
    Vacant { slot: u64 },
    EndOfFile { slot: u64 },
    NoRoom,
}

#[derive(Clone, Copy)]
pub(super) struct Table {
    slots: u64,
    pub totals: Totals,
}

fn decode(bytes: &[u8; SLOT]) -> [u64; 4] {
    let words = bytes.as_chunks().0;
    [words[0], words[1], words[2], words[3]].map(u64::from_le_bytes)
}

fn encode(words: [u64; 4]) -> [[u8; 8]; 4] {
    words.map(u64::to_le_bytes)
}

fn decode_entry(bytes: &[u8; SLOT]) -> Option<Entry> {
    let [id, pack, offset, length] = decode(bytes);
    let location = Location {
        pack,
        offset,
        length,
    };
    (length > 0).then_some((id, location))
}

fn encode_entry((id, location): Entry) -> [[u8; 8]; 4] {
    encode([id, location.pack, location.offset, location.length])
}

fn offset_of(slot: u64) -> u64 {
    (1 + slot) * SLOT as u64
}

impl Table {
    /// An empty table, which would be a third full with `entries`.
    pub fn with_capacity(entries: u64, pack_bytes: u64) -> Self {
        Self {
            slots: entries * SLOTS_PER_ENTRY,
            totals: Totals {
                entries: 0,
                pack_bytes,
            },
        }
    }

    /// `None` unless the file, of `length` bytes, has a header and all the slots that it states.
    pub fn read(file: &File, length: u64) -> Option<Self> {
        let mut header = [0; SLOT];
        file.read_exact_at(&mut header, 0).ok()?;
        let [check, pack_bytes, slots, entries] = decode(&header);
        let totals = Totals {
            entries: entries.min(slots),
            pack_bytes,
        };
        (check == MAGIC ^ slots && slots < length / SLOT as u64).then_some(Self { slots, totals })
    }

    pub fn write_header(&self, file: &File) -> io::Result<()> {
        let (slots, totals) = (self.slots, self.totals);
        let header = encode([MAGIC ^ slots, totals.pack_bytes, slots, totals.entries]);
        file.write_all_at(header.as_flattened(), 0)
    }

    pub fn file_size(&self) -> u64 {
        offset_of(self.slots)
    }

    /// Whether to insert `count` entries one by one. If not, they would overfill the table, or are
    /// so many that copying it costs less.
    pub fn takes_in_place(&self, count: u64) -> bool {
        (self.totals.entries + count) * SLOTS_PER_ENTRY <= 2 * self.slots
            && count <= 256.max(self.slots / 32)
    }

    fn home(&self, id: u64) -> u64 {
        ((u128::from(id) * u128::from(self.slots)) >> 64) as u64
    }

    pub fn probe(&self, file: &File, id: u64) -> io::Result<Probe> {
        let mut buffer = [0; SLOTS_PER_PROBE * SLOT];
        let mut slot = self.home(id);
        let end = slot + MAX_DISTANCE;
        while slot < end {
            let length = file.read_at(&mut buffer, offset_of(slot))?;
            if length < SLOT {
                return Ok(Probe::EndOfFile { slot });
            }
            for bytes in buffer[..length].as_chunks().0 {
                match decode_entry(bytes) {
                    None => return Ok(Probe::Vacant { slot }),
                    Some((found, location)) if found == id => {
                        return Ok(Probe::Found { slot, location });
                    }
                    Some(_) => slot += 1,
                }
            }
        }
        Ok(Probe::NoRoom)
    }

    /// Adds or replaces an entry, and says whether there was room. The header is left to the caller.
    pub fn insert(&mut self, file: &File, entry: Entry) -> io::Result<bool> {
        let slot = match self.probe(file, entry.0)? {
            Probe::Found { slot, .. } => slot,
            Probe::Vacant { slot } | Probe::EndOfFile { slot } => {
                self.totals.entries += 1;
                slot
            }
            Probe::NoRoom => return Ok(false),
        };
        file.write_all_at(encode_entry(entry).as_flattened(), offset_of(slot))?;
        Ok(true)
    }

    /// Visits the entries in the order of their ids, but for those that no search would reach.
    pub fn scan(
        &self,
        file: &File,
        mut visit: impl FnMut(Entry) -> io::Result<()>,
    ) -> io::Result<()> {
        // Entries are out of order only within a run of occupied slots.
        let mut end_run = |run: &mut Vec<Entry>| {
            run.sort_unstable_by_key(|&(id, _)| id);
            run.drain(..).try_for_each(&mut visit)
        };
        let (mut buffer, mut run, mut slot) = (vec![0; BUFFER], Vec::new(), 0u64);
        loop {
            let length = file.read_at(&mut buffer, offset_of(slot))?;
            if length < SLOT {
                return end_run(&mut run);
            }
            for bytes in buffer[..length].as_chunks().0 {
                match decode_entry(bytes) {
                    Some(entry) if slot.wrapping_sub(self.home(entry.0)) < MAX_DISTANCE => {
                        run.push(entry)
                    }
                    None if !run.is_empty() => end_run(&mut run)?,
                    _ => {}
                }
                slot += 1;
            }
        }
    }
}

/// Fills an empty file with a table, from entries in the order of their ids.
pub(super) struct TableWriter<'a> {
    table: Table,
    sink: BufWriter<&'a File>,
    written: u64,
}

impl<'a> TableWriter<'a> {
    pub fn new(table: Table, file: &'a File) -> Self {
        Self {
            table,
            sink: BufWriter::with_capacity(BUFFER, file),
            written: 0,
        }
    }

    fn skip_to(&mut self, slot: u64) -> io::Result<()> {
        while self.written < offset_of(slot) {
            self.sink.write_all(&[0; SLOT])?;
            self.written += SLOT as u64;
        }
        Ok(())
    }

    pub fn push(&mut self, entry: Entry) -> io::Result<()> {
        self.skip_to(self.table.home(entry.0))?;
        self.table.totals.entries += 1;
        self.written += SLOT as u64;
        self.sink.write_all(encode_entry(entry).as_flattened())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.skip_to(self.table.slots)?;
        self.sink.flush()?;
        self.table.write_header(self.sink.get_ref())
    }
}

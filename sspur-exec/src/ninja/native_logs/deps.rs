//! `.ninja_deps`: for each output of a step with `deps`, the inputs that its command reported.
//!
//! After the header come records, each after its length. One kind gives a path the next number.
//! The other, marked by the length's top bit, holds an output's number, its time and its inputs' numbers.

use super::{MOST_RECORDS_PER_OUTPUT, append, replace};
use crate::folder::FileTime;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

const HEADER: &[u8] = b"# ninjadeps\n\x04\0\0\0";
const DEPS_MARK: u32 = 1 << 31;
const LONGEST_RECORD: usize = (1 << 19) - 1;
const FEWEST_RECORDS_TO_COMPACT: usize = 1000;

#[derive(Default)]
pub struct DepsLog {
    path: PathBuf,
    bytes: Vec<u8>,
    /// How many of the bytes the file has, if it has nothing else.
    saved: Option<usize>,
    paths: Vec<Box<[u8]>>,
    numbers: FxHashMap<Box<[u8]>, u32>,
    /// Where each output's last record lies in `bytes`, without its length.
    latest: BTreeMap<u32, std::ops::Range<usize>>,
    records: usize,
}

fn words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

impl DepsLog {
    fn empty(path: PathBuf) -> Self {
        Self {
            path,
            bytes: HEADER.into(),
            ..Self::default()
        }
    }

    /// Reads the file up to its first fault, if it has one.
    pub fn open(build_folder: &Path) -> Self {
        let mut log = Self::empty(build_folder.join(".ninja_deps"));
        let Some(bytes) = (fs::read(&log.path).ok()).filter(|bytes| bytes.starts_with(HEADER))
        else {
            return log;
        };
        log.bytes = bytes;
        let mut end = HEADER.len();
        while let Some(next) = log.index(end) {
            end = next;
        }
        log.saved = (end == log.bytes.len()).then_some(end);
        log.bytes.truncate(end);
        log
    }

    /// Takes in the record at `start` if it is sound, and returns where it ends.
    fn index(&mut self, start: usize) -> Option<usize> {
        let length = words(&self.bytes[start..]).next()?;
        let range = start + 4..start + 4 + (length & !DEPS_MARK) as usize;
        let (record, count) = (self.bytes.get(range.clone())?, self.paths.len() as u32);
        if length & DEPS_MARK == 0 {
            let (padded, check) = record.split_last_chunk()?;
            (!u32::from_le_bytes(*check) == count).then_some(())?;
            let path = padded.split(|&byte| byte == 0).next()?;
            self.numbers.insert(path.into(), count);
            self.paths.push(path.into());
        } else {
            let output = words(record).next().filter(|&output| output < count)?;
            let is_sound = words(record.get(12..)?).all(|input| input < count);
            is_sound.then_some(())?;
            self.latest.insert(output, range.clone());
            self.records += 1;
        }
        Some(range.end)
    }

    fn push(&mut self, mark: u32, record: &[u8]) {
        let start = self.bytes.len();
        self.bytes
            .extend((record.len() as u32 | mark).to_le_bytes());
        self.bytes.extend(record);
        self.index(start);
    }

    fn number(&mut self, path: &[u8]) -> u32 {
        self.numbers.get(path).copied().unwrap_or_else(|| {
            let number = self.paths.len() as u32;
            let mut record = path.to_vec();
            record.resize(path.len().next_multiple_of(4), 0);
            record.extend((!number).to_le_bytes());
            self.push(0, &record);
            number
        })
    }

    pub fn add<'a>(
        &mut self,
        output: &[u8],
        time: FileTime,
        inputs: impl Iterator<Item = &'a [u8]>,
    ) {
        let mut record = self.number(output).to_le_bytes().to_vec();
        record.extend(time.0.to_le_bytes());
        record.extend(inputs.flat_map(|input| self.number(input).to_le_bytes()));
        // Ninja cannot read a longer one. It sees from the output's time that its record is outdated.
        if record.len() <= LONGEST_RECORD {
            self.push(DEPS_MARK, &record);
        }
    }

    pub fn outputs(&self) -> impl Iterator<Item = &[u8]> {
        (self.latest.keys()).map(|&output| &*self.paths[output as usize])
    }

    /// The time that the output had when it was recorded, and its inputs.
    pub fn get(&self, output: &[u8]) -> Option<(FileTime, impl ExactSizeIterator<Item = &[u8]>)> {
        let record = &self.bytes[self.latest.get(self.numbers.get(output)?)?.clone()];
        let (time, inputs) = record[4..].split_first_chunk()?;
        let inputs = words(inputs).map(|input| &*self.paths[input as usize]);
        Some((FileTime(i64::from_le_bytes(*time)), inputs))
    }

    pub fn save(self) -> io::Result<()> {
        let most = FEWEST_RECORDS_TO_COMPACT.max(self.latest.len() * MOST_RECORDS_PER_OUTPUT);
        match self.saved {
            Some(saved) if self.records <= most => append(&self.path, &self.bytes[saved..]),
            Some(_) => self.compact(|_| true),
            None => replace(&self.path, &self.bytes),
        }
    }

    pub fn compact(self, is_live: impl Fn(&[u8]) -> bool) -> io::Result<()> {
        let mut fresh = Self::empty(self.path.clone());
        for output in self.outputs().filter(|output| is_live(output)) {
            if let Some((time, inputs)) = self.get(output) {
                fresh.add(output, time, inputs);
            }
        }
        replace(&fresh.path, &fresh.bytes)
    }
}

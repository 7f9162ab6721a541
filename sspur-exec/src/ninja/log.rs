//! What each step's last successful run saw and made, as tables of the executor's journal.

use std::io;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::files::{FileId, Files, PathKey, as_path};
use super::manifest::Manifest;
use crate::folder::{Journal, STATE_DIR, table};
use crate::results::Cost;

pub const FILE_NAME: &str = "ninja-log";

/// From a step's first output to its [`Record`].
const STEPS: u8 = 16;
/// The first outputs of steps that were started and have not succeeded since.
const UNFINISHED: u8 = 17;
/// From a key to its path, for files that the build file may not name.
const PATHS: u8 = 18;

/// The version of an input that no file ever has, so that the step runs again.
pub const UNKNOWN: u64 = 0;

pub fn folder(manifest: &Manifest) -> PathBuf {
    manifest.build_folder().join(STATE_DIR)
}

pub fn file(manifest: &Manifest) -> PathBuf {
    folder(manifest).join(FILE_NAME)
}

#[derive(Clone, Copy)]
pub struct Input {
    pub key: PathKey,
    pub version: u64,
}

#[derive(Clone, Copy)]
pub struct Output {
    pub key: PathKey,
    pub content: u64,
    /// Changes whenever the step's dependents must run again, whatever the content.
    pub generation: u64,
}

/// A record that is being written.
#[derive(Default)]
pub struct Draft {
    pub command: u64,
    pub cost: Cost,
    /// Whether the inputs' versions cover their times.
    pub timed: bool,
    pub outputs: Vec<Output>,
    /// A depfile that stays on disk.
    pub depfile: Option<Output>,
    pub declared: Vec<Input>,
    pub discovered: Vec<Input>,
}

impl Draft {
    fn encode(&self) -> Vec<u8> {
        let header = [
            self.command,
            self.cost.micros,
            self.cost.least_peak(),
            u64::from(self.timed),
            self.outputs.len() as u64,
            u64::from(self.depfile.is_some()),
            self.declared.len() as u64,
        ];
        let outputs = self.outputs.iter().chain(&self.depfile);
        let inputs = self.declared.iter().chain(&self.discovered);
        (header.into_iter())
            .chain(outputs.flat_map(|o| [o.key.0, o.content, o.generation]))
            .chain(inputs.flat_map(|i| [i.key.0, i.version]))
            .flat_map(u64::to_le_bytes)
            .collect()
    }
}

type Word = [u8; 8];

/// A saved [`Draft`], read in place.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub command: u64,
    pub cost: Cost,
    pub timed: bool,
    outputs: &'a [[Word; 3]],
    depfile: &'a [[Word; 3]],
    declared: &'a [[Word; 2]],
    discovered: &'a [[Word; 2]],
}

fn input(words: &[Word; 2]) -> Input {
    let [key, version] = words.map(u64::from_le_bytes);
    let key = PathKey(key);
    Input { key, version }
}

fn output(words: &[Word; 3]) -> Output {
    let [key, content, generation] = words.map(u64::from_le_bytes);
    Output {
        key: PathKey(key),
        content,
        generation,
    }
}

impl<'a> Record<'a> {
    fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (header, rest) = bytes.as_chunks::<8>().0.split_first_chunk::<7>()?;
        let [command, micros, peak, timed, outputs, depfiles, declared] =
            header.map(u64::from_le_bytes);
        let (outputs, rest) = rest.split_at_checked((outputs as usize).checked_mul(3)?)?;
        let (depfile, rest) = rest.split_at_checked((depfiles as usize).checked_mul(3)?)?;
        let (declared, discovered) = rest.as_chunks().0.split_at_checked(declared as usize)?;
        Some(Self {
            command,
            cost: Cost {
                micros,
                size: 0,
                peak: Some((peak, peak)),
            },
            timed: timed != 0,
            outputs: outputs.as_chunks().0,
            depfile: depfile.as_chunks().0,
            declared,
            discovered,
        })
    }

    pub fn outputs(self) -> impl ExactSizeIterator<Item = Output> + 'a {
        self.outputs.iter().map(output)
    }

    pub fn depfile(self) -> Option<Output> {
        self.depfile.first().map(output)
    }

    pub fn declared(self) -> impl ExactSizeIterator<Item = Input> + 'a {
        self.declared.iter().map(input)
    }

    pub fn discovered(self) -> impl ExactSizeIterator<Item = Input> + 'a {
        self.discovered.iter().map(input)
    }

    pub fn to_draft(self) -> Draft {
        Draft {
            command: self.command,
            cost: self.cost,
            timed: self.timed,
            outputs: self.outputs().collect(),
            depfile: self.depfile(),
            declared: self.declared().collect(),
            discovered: self.discovered().collect(),
        }
    }
}

pub struct Log {
    pub journal: Journal,
}

impl Log {
    pub fn open(manifest: &Manifest) -> Self {
        let journal = Journal::open(&file(manifest), 2);
        Self { journal }
    }

    pub fn record(&self, step: &[u8]) -> Option<Record<'_>> {
        Record::decode(self.journal.get(STEPS, step)?)
    }

    /// The first output of every step that has a record.
    pub fn steps(&self) -> impl Iterator<Item = &[u8]> {
        self.journal.entries(STEPS).map(|(step, _)| step)
    }

    pub fn is_unfinished(&self, step: &[u8]) -> bool {
        self.journal.get(UNFINISHED, step).is_some()
    }

    pub fn mark_unfinished(&mut self, step: &[u8]) {
        self.journal.put(UNFINISHED, step, &[]);
    }

    pub fn save(&mut self, step: &[u8], draft: &Draft) {
        self.journal.put(STEPS, step, &draft.encode());
        self.journal.remove(UNFINISHED, step);
    }

    pub fn forget(&mut self, step: &[u8]) {
        self.journal.remove(STEPS, step);
        self.journal.remove(UNFINISHED, step);
    }

    pub fn path(&self, key: PathKey) -> Option<&[u8]> {
        self.journal.get(PATHS, &key.0.to_le_bytes())
    }

    /// Every file that a build was found to read, with those that only dyndep files and depfiles name.
    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        let discovered = self.journal.entries(PATHS).map(|(_, path)| path);
        discovered.chain(self.journal.entries(table::FILES).map(|(path, _)| path))
    }

    /// The first step whose last run was found to read `path`.
    pub fn first_reader(&self, manifest: &Manifest, path: &[u8]) -> Option<FileId> {
        let key = PathKey::of_any(path);
        let mut outputs = manifest.steps.iter().map(|step| step.first_output());
        outputs.find(|&output| {
            let record = self.record(manifest.files.bytes(output));
            record.is_some_and(|record| record.discovered().any(|input| input.key == key))
        })
    }

    pub fn remember_path(&mut self, files: &Files, file: FileId) {
        let key = files.key(file).0.to_le_bytes();
        self.journal.put(PATHS, &key, files.bytes(file));
    }

    /// The file that a record names by `key`, added to `files` if need be.
    pub fn resolve(&self, files: &mut Files, key: PathKey) -> Option<FileId> {
        let known = files.with_key(key);
        known.or_else(|| Some(files.intern(self.path(key)?)))
    }

    /// Rewrites the log without what concerns only files that are neither named nor on disk.
    pub fn compact(&mut self, files: &Files) -> io::Result<()> {
        let is_live = |path: &[u8]| files.find(path).is_some() || as_path(path).exists();
        let mut mentioned = FxHashSet::default();
        let live_steps = self.steps().filter(|step| is_live(step));
        for record in live_steps.filter_map(|step| self.record(step)) {
            let outputs = record.outputs().chain(record.depfile()).map(|o| o.key);
            let keys = outputs.chain(record.discovered().map(|input| input.key));
            mentioned.extend(keys.map(|key| key.0.to_le_bytes()));
        }
        self.journal.compact(|number, key| match number {
            table::FILES | STEPS | UNFINISHED => is_live(key),
            _ => mentioned.contains(key),
        })
    }
}

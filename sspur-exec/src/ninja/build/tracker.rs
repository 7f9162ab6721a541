//! Gives each input a version, which changes exactly when the steps that read it must run again.
//!
//! A source's version is a hash of its content, or its time if it is empty: people touch such a
//! file to make a step run. A generated file's version also covers its lineage,
//! because Ninja reruns a step's readers even if the step wrote the same bytes. The lineage is a
//! generation number that changes with each run or, for a phony target, the versions of its inputs.

use super::disk::{Disk, FileInfo, mix};
use crate::folder::{FileTime, Folder};
use crate::ninja::Error;
use crate::ninja::files::FileId;
use crate::ninja::log::{Log, UNKNOWN};
use crate::ninja::manifest::{Manifest, Step, StepId};
use crate::ninja::variables::Variable;
use xxhash_rust::xxh3::xxh3_64;

/// What a generated file stands for, beyond its bytes.
#[derive(Clone, Copy)]
pub struct Lineage {
    pub hash: u64,
    /// The time of the newest file that a phony target stands for.
    pub newest: FileTime,
}

impl Lineage {
    pub const NONE: Self = Self::generation(0);

    pub const fn generation(hash: u64) -> Self {
        let newest = FileTime(i64::MIN);
        Self { hash, newest }
    }

    /// Unlike any that a record holds, and newer than any file.
    pub fn always_new() -> Self {
        Self {
            hash: fresh_generation(),
            newest: FileTime(i64::MAX),
        }
    }
}

pub fn fresh_generation() -> u64 {
    FileTime::now().0 as u64
}

/// An input at one moment.
#[derive(Clone, Copy)]
pub struct InputState {
    pub seen: FileInfo,
    /// [`UNKNOWN`] if the file is missing and no step accounts for it.
    pub version: u64,
    pub newest: FileTime,
}

impl InputState {
    /// The version for a step that also runs when an input is only touched, if `timed`.
    pub fn version_for(&self, timed: bool) -> u64 {
        match self.version {
            version if version == UNKNOWN || !timed => version,
            version => mix(version, self.newest.0 as u64),
        }
    }
}

/// The files as they are now. It is separate from the log so that it can be updated while a record
/// of the log is borrowed.
pub struct Workspace<'a> {
    pub manifest: Manifest,
    pub disk: Disk<'a>,
    lineages: Vec<Lineage>,
    command: Vec<u8>,
}

impl Workspace<'_> {
    pub fn look(&mut self, log: &Log, file: FileId) -> FileInfo {
        self.disk.look(&self.manifest.files, &log.journal, file)
    }

    pub fn read(&mut self, log: &Log, file: FileId) -> InputState {
        let seen = self.look(log, file);
        let lineage = *self.lineages.get(file.index()).unwrap_or(&Lineage::NONE);
        let is_lost = !seen.exists() && self.manifest.files.producer(file).is_none();
        InputState {
            seen,
            version: match is_lost {
                true => UNKNOWN,
                false if seen.is_empty() => mix(seen.stamp.modified.0 as u64, lineage.hash),
                false => mix(seen.content, lineage.hash),
            },
            newest: seen.stamp.modified.max(lineage.newest),
        }
    }

    pub fn set_lineage(&mut self, file: FileId, lineage: Lineage) {
        if file.index() >= self.lineages.len() {
            let count = self.manifest.files.count();
            self.lineages.resize(count, Lineage::NONE);
        }
        self.lineages[file.index()] = lineage;
    }

    /// A hash of all that says how a step runs.
    pub fn command_hash(&mut self, step: StepId) -> Result<u64, Error> {
        self.command.clear();
        for part in Variable::HOW_IT_RUNS {
            let step = self.manifest.step(step);
            self.manifest.append_value(step, part, &mut self.command)?;
            self.command.push(0);
        }
        Ok(xxh3_64(&self.command))
    }

    /// A copy of some of a step's files, to walk while the files are looked at.
    pub fn files_of(&self, step: StepId, role: fn(&Step) -> &[FileId]) -> FileList {
        role(self.manifest.step(step)).into()
    }
}

pub type FileList = smallvec::SmallVec<[FileId; 8]>;

/// The files as they are now, and the log of how they were.
pub struct Tracker<'a> {
    pub now: Workspace<'a>,
    pub log: Log,
}

impl<'a> Tracker<'a> {
    pub fn new(manifest: Manifest, log: Log, folder: &'a Folder) -> Self {
        let now = Workspace {
            manifest,
            disk: Disk::new(folder),
            lineages: Vec::new(),
            command: Vec::new(),
        };
        Self { now, log }
    }

    pub fn manifest(&self) -> &Manifest {
        &self.now.manifest
    }

    /// The key of a step in the log.
    pub fn key(manifest: &Manifest, step: StepId) -> &[u8] {
        manifest.files.bytes(manifest.step(step).first_output())
    }

    /// The time of the step's last successful run.
    pub fn recorded_micros(&self, step: StepId) -> Option<u64> {
        let record = self.log.record(Self::key(self.manifest(), step))?;
        Some(record.cost.micros)
    }

    /// Makes a phony step's outputs stand for its inputs.
    pub fn pass_through(&mut self, step: StepId) {
        let Self { now, log } = self;
        let mut lineage = Lineage::NONE;
        for input in now.files_of(step, Step::dirtying_inputs) {
            let input_state = now.read(log, input);
            let key = now.manifest.files.key(input);
            lineage.hash = mix(lineage.hash, mix(key.0, input_state.version));
            lineage.newest = lineage.newest.max(input_state.newest);
        }
        let stands_alone = now.manifest.step(step).inputs().is_empty();
        for output in now.files_of(step, Step::outputs) {
            if stands_alone && !now.look(log, output).exists() {
                now.set_lineage(output, Lineage::always_new());
            } else {
                now.set_lineage(output, lineage);
            }
        }
    }

    /// Writes what has been learnt to the log's file.
    pub fn flush(&mut self) -> std::io::Result<()> {
        let Self { now, log } = self;
        now.disk.save(&now.manifest.files, &mut log.journal);
        log.journal.flush()
    }
}

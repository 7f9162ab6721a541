//! Decides whether a step must run, and says why.

use super::disk::Kind;
use super::job::read_depfile;
use super::ledger::{Ledger, Lineage, Present};
use crate::ninja::error::Error;
use crate::ninja::files::{FileId, PathKey, as_path};
use crate::ninja::log::{Draft, Input, Log, Output, Record, UNKNOWN};
use crate::ninja::manifest::{Step, StepId};
use crate::ninja::variables::Variable;

/// Why a step is dirty.
#[derive(Clone, Copy)]
pub enum Cause {
    NeverBuilt,
    Unfinished,
    Command,
    OutputList,
    OutputMissing(FileId),
    OutputEdited(FileId),
    DepfileLost,
    InputAdded(FileId),
    InputRemoved,
    InputMissing(FileId),
    InputChanged(FileId),
    InputWasUnsteady(FileId),
    InputNewer(FileId),
}

impl Ledger<'_> {
    pub fn describe(&self, cause: Cause) -> String {
        let files = &self.manifest().files;
        let about = |role, file, what| format!("{role} `{}` {what}", files.name(file));
        match cause {
            Cause::NeverBuilt => "this folder has no record of a successful run".into(),
            Cause::Unfinished => "its last run failed or was cut short".into(),
            Cause::Command => "the command line changed".into(),
            Cause::OutputList => "its list of outputs changed".into(),
            Cause::DepfileLost => "its depfile is missing or was changed".into(),
            Cause::InputRemoved => "an input was removed".into(),
            Cause::OutputMissing(file) => about("output", file, "is missing"),
            Cause::OutputEdited(file) => about("output", file, "was changed"),
            Cause::InputAdded(file) => about("input", file, "was added or moved"),
            Cause::InputMissing(file) => about("input", file, "is missing"),
            Cause::InputChanged(file) => match files.producer(file) {
                Some(_) => about("input", file, "changed or was made again"),
                None => about("input", file, "changed"),
            },
            Cause::InputWasUnsteady(file) => about("input", file, "changed during the last run"),
            Cause::InputNewer(file) => about("input", file, "is newer than an output"),
        }
    }

    /// Checks a step whose inputs are all up to date. A clean step's outputs get their lineage.
    pub fn check(&mut self, step: StepId) -> Result<Option<Cause>, Error> {
        let Self { now, log } = self;
        let key = Self::key(&now.manifest, step);
        if log.is_unfinished(key) {
            return Ok(Some(Cause::Unfinished));
        }
        let is_generator = (now.manifest).is_set(now.manifest.step(step), Variable::GENERATOR)?;
        let Some(record) = log.record(key) else {
            return match is_generator {
                true => self.check_by_time(step),
                false => Ok(now.missing_output(log, step).or(Some(Cause::NeverBuilt))),
            };
        };
        let cause = match now.changed_outline(log, step, record) {
            Some(_) if is_generator => return self.check_by_time(step),
            Some(cause) => Some(cause),
            None if !is_generator && now.command_hash(step)? != record.command => {
                Some(Cause::Command)
            }
            None => now.changed_input(log, step, record, is_generator),
        };
        if cause.is_none() {
            for (file, output) in now
                .files_of(step, Step::outputs)
                .into_iter()
                .zip(record.outputs())
            {
                now.set_lineage(file, Lineage::generation(output.generation));
            }
        }
        Ok(cause)
    }

    /// People and CMake run a generator by hand, so without a record that fits, it is clean if its
    /// outputs are as new as its inputs. It then gets a record.
    fn check_by_time(&mut self, step: StepId) -> Result<Option<Cause>, Error> {
        let Self { now, log } = self;
        if let Some(cause) = now.missing_output(log, step) {
            return Ok(Some(cause));
        }
        let depfile = (now.manifest).value(now.manifest.step(step), Variable::DEPFILE)?;
        let mut discovered = Vec::new();
        if !depfile.is_empty() {
            let Ok(Some(paths)) = read_depfile(as_path(&depfile)) else {
                return Ok(Some(Cause::DepfileLost));
            };
            discovered.extend(paths.iter().map(|path| now.manifest.files.intern(path)));
        }

        let outputs = now.files_of(step, Step::outputs);
        let oldest = outputs.iter().map(|&o| now.look(log, o).modified).min();
        let mut draft = Draft::default();
        let declared = now.files_of(step, Step::dirtying_inputs);
        for (files, inputs) in [
            (&declared[..], &mut draft.declared),
            (&discovered[..], &mut draft.discovered),
        ] {
            for &file in files {
                let reading = now.read(log, file);
                if reading.version == UNKNOWN {
                    return Ok(Some(Cause::InputMissing(file)));
                } else if Some(reading.newest) > oldest {
                    return Ok(Some(Cause::InputNewer(file)));
                }
                let (key, version) = (now.manifest.files.key(file), reading.version_for(true));
                inputs.push(Input { key, version });
            }
        }
        for file in outputs {
            let seen = now.look(log, file);
            draft.outputs.push(Output {
                key: now.manifest.files.key(file),
                content: seen.content,
                generation: seen.modified.0 as u64,
            });
        }
        self.commit(step, &draft, &discovered);
        Ok(None)
    }

    /// The generated files that the step's last run was found to read.
    pub fn generated_discoveries(&self, step: StepId) -> Vec<FileId> {
        let files = &self.manifest().files;
        let record = self.log.record(Self::key(self.manifest(), step));
        let inputs = record.into_iter().flat_map(Record::discovered);
        inputs
            .filter_map(|input| files.with_key(input.key))
            .filter(|&file| {
                files
                    .producer(file)
                    .is_some_and(|producer| producer != step)
            })
            .collect()
    }
}

impl Present<'_> {
    fn missing_output(&mut self, log: &Log, step: StepId) -> Option<Cause> {
        let mut outputs = self.files_of(step, Step::outputs).into_iter();
        let missing = outputs.find(|&output| !self.look(log, output).exists());
        missing.map(Cause::OutputMissing)
    }

    /// Whether the record is about other files than the step has, or about other outputs' contents.
    fn changed_outline(&mut self, log: &Log, step: StepId, record: Record) -> Option<Cause> {
        let outputs = self.files_of(step, Step::outputs);
        let keys = outputs.iter().map(|&file| self.manifest.files.key(file));
        if !keys.eq(record.outputs().map(|output| output.key)) {
            return Some(Cause::OutputList);
        }
        for (file, recorded) in outputs.into_iter().zip(record.outputs()) {
            let seen = self.look(log, file);
            match seen.kind {
                Kind::Missing => return Some(Cause::OutputMissing(file)),
                Kind::File if seen.content != recorded.content => {
                    return Some(Cause::OutputEdited(file));
                }
                Kind::File | Kind::Opaque => {}
            }
        }
        if let Some(depfile) = record.depfile() {
            let seen = (self.resolve(log, depfile.key)).map(|file| self.look(log, file));
            if !seen.is_some_and(|seen| seen.exists() && seen.content == depfile.content) {
                return Some(Cause::DepfileLost);
            }
        }
        let mut recorded = record.declared();
        for &file in self.manifest.step(step).dirtying_inputs() {
            if recorded.next().map(|input| input.key) != Some(self.manifest.files.key(file)) {
                let is_shorter =
                    record.declared().len() > self.manifest.step(step).dirtying_inputs().len();
                return Some(match is_shorter {
                    true => Cause::InputRemoved,
                    false => Cause::InputAdded(file),
                });
            }
        }
        recorded.next().map(|_| Cause::InputRemoved)
    }

    fn resolve(&mut self, log: &Log, key: PathKey) -> Option<FileId> {
        log.resolve(&mut self.manifest.files, key)
    }

    /// For a record whose declared inputs are the step's.
    fn changed_input(
        &mut self,
        log: &Log,
        step: StepId,
        record: Record,
        is_generator: bool,
    ) -> Option<Cause> {
        let mut declared = self.files_of(step, Step::dirtying_inputs).into_iter();
        for input in record.declared().chain(record.discovered()) {
            let Some(file) = declared.next().or_else(|| self.resolve(log, input.key)) else {
                return Some(Cause::DepfileLost);
            };
            return Some(match self.read(log, file).version_for(is_generator) {
                UNKNOWN => Cause::InputMissing(file),
                version if version == input.version => continue,
                _ if input.version == UNKNOWN => Cause::InputWasUnsteady(file),
                _ => Cause::InputChanged(file),
            });
        }
        None
    }
}

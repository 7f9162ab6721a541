//! Decides whether a step must run, and says why.

use super::disk::FileKind;
use super::tracker::{Lineage, Tracker, Workspace};
use crate::folder::depfile;
use crate::ninja::Error;
use crate::ninja::files::{FileId, PathKey, as_path};
use crate::ninja::log::{Draft, Input, Log, Output, Record, UNKNOWN};
use crate::ninja::manifest::{Step, StepId};
use crate::ninja::variables::Variable;
use crate::report::Reason;
use sspur_graph::Text;
use sspur_graph::key::Change;

impl Tracker<'_> {
    /// Checks a step whose inputs are all up to date. A clean step's outputs get their lineage.
    pub fn check(&mut self, step: StepId) -> Result<Option<Reason>, Error> {
        let Self { now, log } = self;
        let key = Self::key(&now.manifest, step);
        if log.is_unfinished(key) {
            return Ok(Some(Reason::Unfinished));
        }
        let is_generator = (now.manifest).is_set(now.manifest.step(step), Variable::GENERATOR)?;
        let Some(record) = log.record(key) else {
            return match is_generator {
                true => self.check_by_time(step),
                false => Ok(now.missing_output(log, step).or(Some(Reason::NeverBuilt))),
            };
        };
        let reason = match now.changed_files(log, step, record) {
            Some(_) if is_generator => return self.check_by_time(step),
            Some(reason) => Some(reason),
            None if !is_generator && now.command_hash(step)? != record.command => {
                Some(Reason::CommandChanged)
            }
            None => now.changed_input(log, step, record),
        };
        if reason.is_none() {
            for (file, output) in now
                .files_of(step, Step::outputs)
                .into_iter()
                .zip(record.outputs())
            {
                now.set_lineage(file, Lineage::generation(output.generation));
            }
        }
        Ok(reason)
    }

    /// People and CMake run a generator by hand, so without a record that fits, it is clean if its
    /// outputs are as new as its inputs. It then gets a record.
    fn check_by_time(&mut self, step: StepId) -> Result<Option<Reason>, Error> {
        let Self { now, log } = self;
        if let Some(reason) = now.missing_output(log, step) {
            return Ok(Some(reason));
        }
        let depfile = (now.manifest).value(now.manifest.step(step), Variable::DEPFILE)?;
        let mut discovered = Vec::new();
        if !depfile.is_empty() {
            let Ok(paths) = depfile::read(as_path(&depfile)) else {
                return Ok(Some(Reason::DepfileLost));
            };
            discovered.extend(paths.iter().map(|path| now.manifest.files.intern(path)));
        }

        let outputs = now.files_of(step, Step::outputs);
        let oldest = outputs
            .iter()
            .map(|&o| now.look(log, o).stamp.modified)
            .min();
        let mut draft = Draft {
            timed: true,
            ..Draft::default()
        };
        let declared = now.files_of(step, Step::dirtying_inputs);
        for (files, inputs) in [
            (&declared[..], &mut draft.declared),
            (&discovered[..], &mut draft.discovered),
        ] {
            for &file in files {
                let input_state = now.read(log, file);
                if input_state.version == UNKNOWN {
                    return Ok(Some(Reason::InputMissing(now.name(file))));
                } else if Some(input_state.newest) > oldest {
                    return Ok(Some(Reason::InputNewer(now.name(file))));
                }
                let (key, version) = (now.manifest.files.key(file), input_state.version_for(true));
                inputs.push(Input { key, version });
            }
        }
        for file in outputs {
            let seen = now.look(log, file);
            draft.outputs.push(Output {
                key: now.manifest.files.key(file),
                content: seen.content,
                generation: seen.stamp.modified.0 as u64,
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

impl Workspace<'_> {
    fn name(&self, file: FileId) -> Text {
        self.manifest.files.name(file).into()
    }

    fn missing_output(&mut self, log: &Log, step: StepId) -> Option<Reason> {
        let mut outputs = self.files_of(step, Step::outputs).into_iter();
        let missing = outputs.find(|&output| !self.look(log, output).exists());
        missing.map(|file| Reason::OutputMissing(self.name(file)))
    }

    /// Compares the step's lists of files, and the contents of its outputs, with the record.
    fn changed_files(&mut self, log: &Log, step: StepId, record: Record) -> Option<Reason> {
        let outputs = self.files_of(step, Step::outputs);
        let keys = outputs.iter().map(|&file| self.manifest.files.key(file));
        if !keys.eq(record.outputs().map(|output| output.key)) {
            return Some(Reason::OutputListChanged);
        }
        for (file, recorded) in outputs.into_iter().zip(record.outputs()) {
            let seen = self.look(log, file);
            match seen.kind {
                FileKind::Missing => return Some(Reason::OutputMissing(self.name(file))),
                FileKind::File if seen.content != recorded.content => {
                    return Some(Reason::OutputChanged(self.name(file)));
                }
                FileKind::File | FileKind::Opaque => {}
            }
        }
        if let Some(depfile) = record.depfile() {
            let seen = (self.resolve(log, depfile.key)).map(|file| self.look(log, file));
            if !seen.is_some_and(|seen| seen.exists() && seen.content == depfile.content) {
                return Some(Reason::DepfileLost);
            }
        }
        let mut recorded = record.declared();
        for &file in self.manifest.step(step).dirtying_inputs() {
            if recorded.next().map(|input| input.key) != Some(self.manifest.files.key(file)) {
                let is_shorter =
                    record.declared().len() > self.manifest.step(step).dirtying_inputs().len();
                return Some(match is_shorter {
                    true => Reason::InputRemoved,
                    false => Reason::InputAdded(self.name(file)),
                });
            }
        }
        recorded.next().map(|_| Reason::InputRemoved)
    }

    fn resolve(&mut self, log: &Log, key: PathKey) -> Option<FileId> {
        log.resolve(&mut self.manifest.files, key)
    }

    /// Compares the inputs' versions with the record, which must list the same declared inputs.
    fn changed_input(&mut self, log: &Log, step: StepId, record: Record) -> Option<Reason> {
        let mut declared = self.files_of(step, Step::dirtying_inputs).into_iter();
        for input in record.declared().chain(record.discovered()) {
            let Some(file) = declared.next().or_else(|| self.resolve(log, input.key)) else {
                return Some(Reason::DepfileLost);
            };
            let now = self.read(log, file);
            return Some(match now.version_for(record.timed) {
                UNKNOWN => Reason::InputMissing(self.name(file)),
                version if version == input.version => continue,
                _ if input.version == UNKNOWN => Reason::InputChangedDuringRun(self.name(file)),
                _ if self.manifest.files.producer(file).is_some() => {
                    Reason::InputRemade(self.name(file))
                }
                _ if record.timed || now.seen.is_empty() => Reason::InputTouched(self.name(file)),
                _ => Reason::Changed(Change::Input(self.name(file))),
            });
        }
        None
    }
}

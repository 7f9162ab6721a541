//! Records a step's successful run, so that the next build can tell whether it still holds.

use super::disk::FileKind;
use super::job::{Depfile, Job, Produced};
use super::tracker::{InputState, Lineage, Tracker, fresh_generation};
use crate::ninja::files::{FileId, PathKey};
use crate::ninja::log::{Draft, Input, Output, Record, UNKNOWN};
use crate::ninja::manifest::{Step, StepId};
use crate::results::Cost;
use rustc_hash::FxHashSet;

/// A step's inputs and record at the moment that it was started.
pub struct Baseline {
    command: u64,
    declared: Vec<InputState>,
    /// Its outputs' generations, if its record was still good for them.
    generations: Vec<u64>,
    /// The inputs that changed during its previous run too.
    changed_last_time: FxHashSet<PathKey>,
}

impl Tracker<'_> {
    /// Notes the step's inputs, and marks it as unfinished until it succeeds.
    pub fn begin(&mut self, job: &Job) -> Baseline {
        let Self { now, log } = self;
        let inputs = now.files_of(job.step, Step::dirtying_inputs).into_iter();
        let mut baseline = Baseline {
            command: job.command_hash,
            declared: inputs.map(|input| now.read(log, input)).collect(),
            generations: Vec::new(),
            changed_last_time: FxHashSet::default(),
        };
        let key = Self::key(&now.manifest, job.step);
        let record = log.record(key);
        if let Some(record) = record.filter(|_| !log.is_unfinished(key)) {
            baseline
                .generations
                .extend(record.outputs().map(|o| o.generation));
            let inputs = record.declared().chain(record.discovered());
            let changed_last_time = inputs.filter(|input| input.version == UNKNOWN);
            baseline
                .changed_last_time
                .extend(changed_last_time.map(|input| input.key));
        }
        if record.is_some() || job.is_generator {
            log.mark_unfinished(key);
        }
        baseline
    }

    /// Saves the record of a success. Returns the discovered inputs, and whether no input changed during the run.
    pub fn succeed(
        &mut self,
        job: &Job,
        baseline: &Baseline,
        produced: Produced,
        cost: Cost,
    ) -> (Vec<FileId>, bool) {
        let mut draft = Draft {
            command: baseline.command,
            cost,
            ..Draft::default()
        };
        let Self { now, log } = self;
        let outputs = now.files_of(job.step, Step::outputs);
        for (position, (observed, written)) in produced.outputs.into_iter().enumerate() {
            let file = outputs[position];
            let kept = baseline.generations.get(position).copied();
            draft.outputs.push(Output {
                key: now.manifest.files.key(file),
                content: now.disk.accept(&now.manifest.files, file, observed).content,
                generation: (kept.filter(|_| job.restat && !written))
                    .unwrap_or_else(fresh_generation),
            });
        }
        if let Depfile::Kept(path) = &job.depfile {
            let file = now.manifest.files.intern(path);
            log.remember_path(&now.manifest.files, file);
            draft.depfile = Some(Output {
                key: now.manifest.files.key(file),
                content: now.look(log, file).content,
                generation: 0,
            });
        }

        let declared = now.files_of(job.step, Step::dirtying_inputs);
        let mut named: FxHashSet<FileId> = declared.iter().chain(&outputs).copied().collect();
        let discovered = (produced.discovered.iter()).map(|path| now.manifest.files.intern(path));
        let discovered: Vec<FileId> = discovered.filter(|&file| named.insert(file)).collect();
        for (file, before) in declared.into_iter().zip(&baseline.declared) {
            let after = self.now.read(&self.log, file);
            let change = match after {
                _ if after.version != before.version => InputChange::Changed,
                _ if after.seen.modified != before.seen.modified => InputChange::Written,
                _ => InputChange::Untouched,
            };
            draft
                .declared
                .push(self.entry(job, baseline, file, after, change));
        }
        for &file in &discovered {
            let after = self.now.read(&self.log, file);
            let change = match after.seen.changed > produced.started {
                true => InputChange::Written,
                false => InputChange::Untouched,
            };
            draft
                .discovered
                .push(self.entry(job, baseline, file, after, change));
        }
        self.commit(job.step, &draft, &discovered);
        let mut inputs = draft.declared.iter().chain(&draft.discovered);
        let inputs_unchanged = inputs.all(|input| input.version != UNKNOWN);
        (discovered, inputs_unchanged)
    }

    /// The record's entry for an input. One that was written while the command ran gets the version
    /// [`UNKNOWN`], so the step runs again. The exception is an input that the command seems to write
    /// itself, since the step would then never be clean.
    fn entry(
        &self,
        job: &Job,
        baseline: &Baseline,
        file: FileId,
        after: InputState,
        change: InputChange,
    ) -> Input {
        let files = &self.manifest().files;
        let key = files.key(file);
        let happened_before = baseline.changed_last_time.contains(&key);
        let is_trusted = match change {
            InputChange::Untouched => true,
            // CMake and Meson rewrite their own settings, which they keep in the build folder.
            _ if job.is_generator => happened_before || self.is_in_build_folder(file),
            InputChange::Written => job.restat && happened_before,
            InputChange::Changed => false,
        };
        let version = match is_trusted {
            true => after.version_for(job.is_generator),
            false => UNKNOWN,
        };
        Input { key, version }
    }

    fn is_in_build_folder(&self, file: FileId) -> bool {
        let path = self.manifest().files.path(file);
        path.starts_with(self.now.disk.folder.path())
            || path.is_relative() && !path.starts_with("..")
    }

    /// Saves a record, and gives the step's outputs their lineage from it.
    pub(super) fn commit(&mut self, step: StepId, draft: &Draft, discovered: &[FileId]) {
        let Self { now, log } = self;
        let outputs = now.files_of(step, Step::outputs);
        for &file in outputs[1..].iter().chain(discovered) {
            log.remember_path(&now.manifest.files, file);
        }
        log.save(Self::key(&now.manifest, step), draft);
        for (file, output) in outputs.into_iter().zip(&draft.outputs) {
            now.set_lineage(file, Lineage::generation(output.generation));
        }
    }

    /// Accepts what later steps of the same build did to a step's outputs, such as stripping them.
    /// Otherwise the two would undo each other's work in every build.
    pub fn accept_later_edits(&mut self, step: StepId) {
        let Self { now, log } = self;
        let record = log.record(Self::key(&now.manifest, step));
        let Some(mut draft) = record.map(Record::to_draft) else {
            return;
        };
        for (file, output) in now
            .files_of(step, Step::outputs)
            .into_iter()
            .zip(&mut draft.outputs)
        {
            let seen = now.look(log, file);
            if seen.kind == FileKind::File {
                output.content = seen.content;
            }
        }
        log.save(Self::key(&now.manifest, step), &draft);
    }
}

/// What happened to an input while the command ran.
#[derive(Clone, Copy)]
enum InputChange {
    Untouched,
    /// It was written, perhaps with the bytes that it had.
    Written,
    Changed,
}

//! Records a step's successful run, so that the next build can tell whether it still holds.

use super::disk::{FileKind, mix};
use super::job::{Depfile, Job, Produced};
use super::tracker::{InputState, Lineage, Tracker, fresh_generation};
use crate::folder::{FileTime, short};
use crate::ninja::files::FileId;
use crate::ninja::log::{Draft, Input, Output, Record, UNKNOWN};
use crate::ninja::manifest::{Manifest, Step, StepId};
use crate::results::Cost;
use rustc_hash::{FxHashMap, FxHashSet};

/// A step's inputs and record at the moment that it was started.
pub struct Baseline {
    pub tick: FileTime,
    command: u64,
    declared: Vec<InputState>,
    /// Its outputs' generations, if its record was still good for them.
    generations: Vec<u64>,
    /// The inputs that were written during its previous run.
    written_last_time: FxHashMap<FileId, InputState>,
}

impl Baseline {
    /// What the step's inputs held, of those that are files and that no step makes.
    pub fn sources(&self, manifest: &Manifest, step: StepId) -> Vec<u64> {
        let inputs = manifest.step(step).dirtying_inputs().iter();
        (inputs.zip(&self.declared))
            .filter(|(_, input)| input.seen.kind == FileKind::File)
            .filter(|&(&file, _)| manifest.files.producer(file).is_none())
            .map(|(_, input)| input.seen.content)
            .collect()
    }

    /// A hash of what the first `count` inputs held.
    pub fn hash_of_inputs(&self, count: usize) -> u64 {
        let files = self.declared[..count]
            .iter()
            .filter(|input| input.seen.kind == FileKind::File);
        files.fold(0, |hash, input| mix(hash, input.seen.content))
    }
}

impl Tracker<'_> {
    /// Notes the step's inputs, and marks it as unfinished until it succeeds.
    pub fn begin(&mut self, job: &Job) -> Baseline {
        let Self { now, log } = self;
        let inputs = now.files_of(job.step, Step::dirtying_inputs).into_iter();
        let mut baseline = Baseline {
            tick: FileTime::tick(),
            command: job.command_hash,
            declared: inputs.map(|input| now.read(log, input)).collect(),
            generations: Vec::new(),
            written_last_time: FxHashMap::default(),
        };
        let key = Self::key(&now.manifest, job.step);
        let record = log.record(key);
        let (needs_mark, is_unfinished) =
            (record.is_some() || job.is_generator, log.is_unfinished(key));
        if let Some(record) = record.filter(|_| !is_unfinished) {
            baseline
                .generations
                .extend(record.outputs().map(|o| o.generation));
            let inputs = record.declared().chain(record.discovered());
            for input in inputs.filter(|input| input.version == UNKNOWN) {
                if let Some(file) = log.resolve(&mut now.manifest.files, input.key) {
                    baseline.written_last_time.insert(file, now.read(log, file));
                }
            }
        }
        if needs_mark {
            log.mark_unfinished(Self::key(&now.manifest, job.step));
        }
        baseline
    }

    /// Saves the record of a success. Returns the discovered inputs.
    pub fn succeed(
        &mut self,
        job: &Job,
        baseline: &Baseline,
        produced: Produced,
        cost: Cost,
    ) -> Vec<FileId> {
        let mut draft = Draft {
            command: baseline.command,
            cost,
            // People touch a generator's input to make it run, and clang refuses a precompiled
            // header whose inputs have other times than it recorded.
            timed: job.is_generator || produced.has_precompiled_header,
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
        let mut discovered: Vec<FileId> = discovered.collect();
        let held: FxHashMap<_, _> = (discovered.iter().zip(produced.held))
            .filter_map(|(&file, digest)| Some((file, short(digest?))))
            .collect();
        discovered.retain(|&file| named.insert(file));
        for (file, before) in declared.into_iter().zip(&baseline.declared) {
            let after = self.now.read(&self.log, file);
            let change = match after {
                _ if after.seen.content != before.seen.content => InputChange::Changed,
                _ if after.seen.stamp.modified != before.seen.stamp.modified => {
                    InputChange::Written
                }
                _ => InputChange::Untouched,
            };
            let is_trusted = self.trusts(job, baseline, file, change);
            (draft.declared).push(self.entry(file, after, is_trusted, draft.timed));
        }
        for &file in &discovered {
            let after = self.now.read(&self.log, file);
            let before = baseline.written_last_time.get(&file);
            let change = match before.map(|before| before.seen.content) {
                _ if held.get(&file).is_some_and(|&it| it != after.seen.content) => {
                    InputChange::Changed
                }
                _ if after.seen.stamp.changed <= produced.started => InputChange::Untouched,
                Some(content) if content != after.seen.content && !job.restat => {
                    InputChange::Changed
                }
                _ => InputChange::Written,
            };
            let is_trusted = self.trusts(job, baseline, file, change);
            (draft.discovered).push(self.entry(file, after, is_trusted, draft.timed));
        }
        self.commit(job.step, &draft, &discovered);
        discovered
    }

    /// Whether the outputs can be taken to come from the input as it is now. One that was written
    /// during the run may have been changed and changed back. But if that happens in two runs in a
    /// row, the command touches it itself, and the step would otherwise never be clean.
    fn trusts(&self, job: &Job, baseline: &Baseline, file: FileId, change: InputChange) -> bool {
        let happened_before = baseline.written_last_time.contains_key(&file);
        match change {
            InputChange::Untouched => true,
            // CMake and Meson rewrite their own settings, which they keep in the build folder.
            _ if job.is_generator => happened_before || self.is_in_build_folder(file),
            InputChange::Written => happened_before,
            InputChange::Changed => false,
        }
    }

    /// An input that is not trusted gets the version [`UNKNOWN`], so the step runs again.
    fn entry(&self, file: FileId, state: InputState, is_trusted: bool, timed: bool) -> Input {
        Input {
            key: self.manifest().files.key(file),
            version: match is_trusted {
                true => state.version_for(timed),
                false => UNKNOWN,
            },
        }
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

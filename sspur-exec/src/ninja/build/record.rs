//! Records a step's successful run, so that the next build can tell whether it still holds.

use rustc_hash::FxHashSet;

use super::disk::Kind;
use super::job::{Depfile, Job, Product};
use super::ledger::{Ledger, Lineage, Reading, fresh_generation};
use crate::ninja::files::{FileId, PathKey};
use crate::ninja::log::{Cost, Draft, Input, Output, Record, UNKNOWN};
use crate::ninja::manifest::{Step, StepId};

/// How things stood when a step was started.
pub struct Outset {
    command: u64,
    declared: Vec<Reading>,
    /// Its outputs' generations, if its record was still good for them.
    generations: Vec<u64>,
    /// The inputs that changed during its previous run too.
    unsteady: FxHashSet<PathKey>,
}

impl Ledger<'_> {
    /// Notes how things stand, and that the outputs are worth nothing until the step succeeds.
    pub fn begin(&mut self, job: &Job) -> Outset {
        let Self { now, log } = self;
        let inputs = now.files_of(job.step, Step::dirtying_inputs).into_iter();
        let mut outset = Outset {
            command: job.command_hash,
            declared: inputs.map(|input| now.read(log, input)).collect(),
            generations: Vec::new(),
            unsteady: FxHashSet::default(),
        };
        let key = Self::key(&now.manifest, job.step);
        let record = log.record(key);
        if let Some(record) = record.filter(|_| !log.is_unfinished(key)) {
            outset
                .generations
                .extend(record.outputs().map(|o| o.generation));
            let inputs = record.declared().chain(record.discovered());
            let unsteady = inputs.filter(|input| input.version == UNKNOWN);
            outset.unsteady.extend(unsteady.map(|input| input.key));
        }
        if record.is_some() || job.is_generator {
            log.mark_unfinished(key);
        }
        outset
    }

    /// Saves the record of a success. Returns the discovered inputs, and whether every input held still.
    pub fn succeed(
        &mut self,
        job: &Job,
        outset: &Outset,
        product: Product,
        cost: Cost,
    ) -> (Vec<FileId>, bool) {
        let mut draft = Draft {
            command: outset.command,
            cost,
            ..Draft::default()
        };
        let Self { now, log } = self;
        let outputs = now.files_of(job.step, Step::outputs);
        for (position, (observed, written)) in product.outputs.into_iter().enumerate() {
            let file = outputs[position];
            let kept = outset.generations.get(position).copied();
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
        let discovered = (product.discovered.iter()).map(|path| now.manifest.files.intern(path));
        let discovered: Vec<FileId> = discovered.filter(|&file| named.insert(file)).collect();
        for (file, before) in declared.into_iter().zip(&outset.declared) {
            let after = self.now.read(&self.log, file);
            let movement = match after {
                _ if after.version != before.version => Movement::Changed,
                _ if after.seen.modified != before.seen.modified => Movement::Written,
                _ => Movement::Still,
            };
            draft
                .declared
                .push(self.entry(job, outset, file, after, movement));
        }
        for &file in &discovered {
            let after = self.now.read(&self.log, file);
            let movement = match after.seen.changed > product.started {
                true => Movement::Written,
                false => Movement::Still,
            };
            draft
                .discovered
                .push(self.entry(job, outset, file, after, movement));
        }
        self.commit(job.step, &draft, &discovered);
        let mut inputs = draft.declared.iter().chain(&draft.discovered);
        let held_still = inputs.all(|input| input.version != UNKNOWN);
        (discovered, held_still)
    }

    /// An input that moved while the command ran leaves the step dirty, unless the command may have
    /// moved it itself and would then never be clean.
    fn entry(
        &self,
        job: &Job,
        outset: &Outset,
        file: FileId,
        after: Reading,
        movement: Movement,
    ) -> Input {
        let files = &self.manifest().files;
        let key = files.key(file);
        let is_habit = outset.unsteady.contains(&key);
        let is_trusted = match movement {
            Movement::Still => true,
            // CMake and Meson rewrite their own settings, which they keep in the build folder.
            _ if job.is_generator => is_habit || self.is_in_build_folder(file),
            Movement::Written => job.restat && is_habit,
            Movement::Changed => false,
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
            if seen.kind == Kind::File {
                output.content = seen.content;
            }
        }
        log.save(Self::key(&now.manifest, step), &draft);
    }
}

/// What happened to an input while the command ran.
#[derive(Clone, Copy)]
enum Movement {
    Still,
    /// It was written, perhaps with the bytes that it had.
    Written,
    Changed,
}

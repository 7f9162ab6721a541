//! `--cache`: keeps steps' outputs in the store, and restores them in place of running.
//!
//! A step often declares only a stamp file, and writes other files without saying so. The stamp's
//! contents then say nothing of what its readers read. So a key covers a step's inputs and also all
//! that they were made from, and a step that writes a stamp is never restored.

use super::disk::{FileKind, shorten};
use super::job::{Depfile, Job, Produced};
use super::tracker::{Tracker, Workspace};
use crate::folder::depfile::{path_of, spell};
use crate::folder::{FileTime, Snapshot, outputs};
use crate::ninja::files::{FileId, lossy};
use crate::ninja::log::Log;
use crate::ninja::manifest::{Step, StepId};
use crate::ninja::variables::Variable;
use crate::process::Transcript;
use crate::results::{Artifact, Cost, NodeResult, Printed, ResultCache};
use crate::tool::{Search, ToolQuery};
use rustc_hash::FxHashMap;
use sspur_graph::{Content, Digest, Key, Tool};

pub struct Cache<'a> {
    results: ResultCache<'a>,
    /// For each step that is done, a digest of all that went into it. It is `None` if the step, or one
    /// before it, runs in every build.
    ancestries: FxHashMap<StepId, Option<Digest>>,
    programs: FxHashMap<String, Digest>,
}

/// The files to keep of a job, unless it is one that must really run.
fn kept_paths(job: &Job) -> Option<Vec<&str>> {
    if job.console || job.restat || job.is_generator {
        return None;
    }
    let depfile = match &job.depfile {
        Depfile::Kept(path) => Some(str::from_utf8(path).ok()),
        _ => None,
    };
    let outputs = job.outputs.iter().map(|path| path.to_str());
    outputs.chain(depfile).collect()
}

fn snapshot(tracker: &Tracker, path: &str) -> Option<Snapshot> {
    let status = tracker
        .now
        .disk
        .folder
        .observe(path_of(path), &tracker.log.journal);
    status.ok()?.file().copied()
}

/// What a file holds, with its whole digest: the log's 64 bits are too few for a shared store.
/// `None` if the file has changed since the build looked at it.
fn content(now: &mut Workspace, log: &Log, file: FileId) -> Option<Content> {
    let seen = now.look(log, file);
    if seen.kind != FileKind::File {
        let digest = Digest::of_parts([&b"not a file"[..], &seen.content.to_le_bytes()]);
        return Some(Content {
            digest,
            executable: false,
        });
    }
    let status = now
        .disk
        .folder
        .observe(now.manifest.files.path(file), &log.journal);
    let content = status.ok()?.file()?.content;
    (shorten(content.digest) == seen.content).then_some(content)
}

impl<'a> Cache<'a> {
    pub fn new(results: ResultCache<'a>) -> Self {
        Self {
            results,
            ancestries: FxHashMap::default(),
            programs: FxHashMap::default(),
        }
    }

    /// Puts the job's outputs in place and records them, and returns what it printed when it ran.
    pub fn restore(&mut self, tracker: &mut Tracker, job: &Job) -> Option<Transcript> {
        let paths = kept_paths(job)?;
        let key = self.key(tracker, job.step)?;
        let started = FileTime::now();
        let result =
            (self.results).look_up(key, true, |path| Some(snapshot(tracker, path)?.content))?;
        let printed = result
            .printed
            .open(self.results.store, || None, ".".as_ref())?;

        let baseline = tracker.begin(job);
        tracker.flush().ok()?;
        tracker.now.disk.invalidate();
        let folder = tracker.now.disk.folder;
        for (path, output) in paths.iter().zip(&result.outputs) {
            self.results.restore(path, output)?;
        }
        let outputs = job.outputs.iter();
        let produced = Produced {
            started,
            outputs: outputs
                .map(|path| (folder.observe_afresh(path), true))
                .collect(),
            discovered: (result
                .discovered
                .iter()
                .map(|(path, _)| path_of(path).as_os_str().as_encoded_bytes().into()))
            .collect(),
        };
        tracker.succeed(job, &baseline, produced, result.cost);
        Some(printed)
    }

    /// Stores the outputs of a job that has just been recorded, if they can be restored.
    pub fn publish(
        &mut self,
        tracker: &mut Tracker,
        job: &Job,
        discovered: &[FileId],
        cost: Cost,
        printed: &Transcript,
    ) -> Option<()> {
        let paths = kept_paths(job)?;
        let key = self.key(tracker, job.step)?;
        let with_content = |&file: &FileId| {
            let Tracker { now, log } = &mut *tracker;
            Some((
                spell(now.manifest.files.bytes(file)),
                content(now, log, file)?,
            ))
        };
        let discovered = discovered.iter().map(with_content).collect::<Option<_>>()?;
        let outputs = paths.iter().map(|path| self.store_output(tracker, path));
        let result = NodeResult {
            outputs: outputs.collect::<Option<_>>()?,
            cost,
            printed: Printed::keep(printed, Some(self.results.store), None),
            discovered,
            restorable: true,
        };
        self.results.publish(key, true, &result);
        Some(())
    }

    fn store_output(&self, tracker: &Tracker, path: &str) -> Option<Artifact> {
        let output = Artifact::from(&snapshot(tracker, path)?);
        let is_stamp = output.size == 0 || path.ends_with("stamp");
        if is_stamp || outputs::is_link(self.results.folder, path) {
            return None;
        }
        self.results.put_file(path, &output);
        Some(output)
    }

    fn key(&mut self, tracker: &mut Tracker, step: StepId) -> Option<Key> {
        // With the latest digests in the journal, no input is hashed twice.
        tracker
            .now
            .disk
            .save(&tracker.now.manifest.files, &mut tracker.log.journal);
        let mut stack = self.untraced(tracker, step);
        while let Some(&earlier) = stack.last() {
            let untraced = self.untraced(tracker, earlier);
            if !untraced.is_empty() {
                stack.extend(untraced);
                continue;
            }
            stack.pop();
            if !self.ancestries.contains_key(&earlier) {
                let ancestry = self.ancestry(tracker, earlier);
                self.ancestries.insert(earlier, ancestry);
            }
        }
        self.recipe(tracker, step).map(Key)
    }

    /// The producers of a step's inputs whose ancestry is not known yet.
    fn untraced(&self, tracker: &Tracker, step: StepId) -> Vec<StepId> {
        let manifest = tracker.manifest();
        let inputs = manifest.step(step).dirtying_inputs().iter();
        let producers = inputs.filter_map(|&file| manifest.files.producer(file));
        let untraced = producers.filter(|producer| !self.ancestries.contains_key(producer));
        untraced.collect()
    }

    fn ancestry(&mut self, tracker: &mut Tracker, step: StepId) -> Option<Digest> {
        let recipe = self.recipe(tracker, step)?;
        let Tracker { now, log } = tracker;
        let definition = now.manifest.step(step);
        if !definition.is_phony() || definition.inputs().is_empty() {
            for output in now.files_of(step, Step::outputs) {
                now.look(log, output).exists().then_some(())?;
            }
        }
        let mut parts = recipe.0.to_vec();
        let record = log.record(Tracker::key(&now.manifest, step));
        for input in record.into_iter().flat_map(|record| record.discovered()) {
            let file = log.resolve(&mut now.manifest.files, input.key)?;
            parts.extend(content(now, log, file)?.digest.0);
        }
        Some(Digest::of(&parts))
    }

    /// A digest of a step's command, program, outputs' paths and declared inputs.
    fn recipe(&mut self, tracker: &mut Tracker, step: StepId) -> Option<Digest> {
        let Tracker { now, log } = tracker;
        let mut parts = vec![b"ninja step".to_vec()];
        let (manifest, definition) = (&now.manifest, now.manifest.step(step));
        for variable in Variable::HOW_IT_RUNS {
            parts.push(manifest.value(definition, variable).ok()?);
        }
        let command = lossy(&manifest.value(definition, Variable::COMMAND).ok()?);
        let outputs = definition.outputs().iter();
        parts.extend(outputs.map(|&output| manifest.files.bytes(output).to_vec()));
        for word in command
            .split("&&")
            .filter_map(|part| part.split_whitespace().next())
        {
            parts.push(self.program(word).0.to_vec());
        }
        for input in now.files_of(step, Step::dirtying_inputs) {
            parts.push(now.manifest.files.bytes(input).to_vec());
            parts.push(content(now, log, input)?.digest.0.to_vec());
            if let Some(producer) = now.manifest.files.producer(input) {
                parts.push(self.ancestries.get(&producer)?.as_ref()?.0.to_vec());
            }
        }
        Some(Digest::of_parts(parts))
    }

    /// The identity of an installed program, if the word names one as the shell would find it.
    fn program(&mut self, word: &str) -> Digest {
        let identify = || {
            let search = std::env::var_os("PATH")?;
            let mut places = std::env::split_paths(&search).map(|folder| folder.join(word));
            let path = places.find(|place| place.is_file())?;
            let tool = Tool {
                path: Some(path.to_str()?.into()),
                ..Tool::default()
            };
            let search = search.to_string_lossy();
            let request = ToolQuery {
                name: word,
                tool: Some(&tool),
                search: Search::on_path(&search),
                dir: ".".as_ref(),
            };
            Some(request.identify(Some(self.results.store)).ok()?.digest)
        };
        let entry = self.programs.entry(word.into());
        *entry.or_insert_with(|| identify().unwrap_or_default())
    }
}

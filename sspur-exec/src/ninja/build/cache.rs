//! `--cache`: keeps steps' outputs in the store, and restores them in place of running.
//!
//! A file may stand for others that its step wrote without saying so. So a key covers not only a
//! step's inputs but all that they were made from, and stamps themselves are never restored.

use std::os::unix::fs::MetadataExt;

use rustc_hash::FxHashMap;
use sspur_graph::{Content, Digest, Key, Text, Tool};

use super::job::{Depfile, Job, Product};
use super::ledger::Ledger;
use crate::build::outputs::{is_link, replace};
use crate::build::result::{self, NodeResult, Output, Printed, input_lists};
use crate::depfile::{path_of, spell};
use crate::files::Snapshot;
use crate::ninja::files::{FileId, lossy};
use crate::ninja::log::Cost;
use crate::ninja::manifest::{Step, StepId};
use crate::ninja::variables::Variable;
use crate::process::Transcript;
use crate::stamp::FileTime;
use crate::store::Store;

pub struct Cache<'a> {
    store: &'a Store,
    /// For steps that are done, a digest of all that went into them; none if one runs in every build.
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

fn snapshot(ledger: &Ledger, path: &str) -> Option<Snapshot> {
    let observed = ledger
        .now
        .disk
        .folder
        .observe(path_of(path), &ledger.log.journal);
    observed.ok()?.file().copied()
}

fn with_contents(ledger: &Ledger, paths: Vec<Text>) -> Option<Vec<(Text, Content)>> {
    let entry = |path: Text| Some((path.clone(), snapshot(ledger, &path)?.content));
    paths.into_iter().map(entry).collect()
}

impl<'a> Cache<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            ancestries: FxHashMap::default(),
            programs: FxHashMap::default(),
        }
    }

    /// Puts the job's outputs in place and records them, and returns what it printed when it ran.
    pub fn restore(&mut self, ledger: &mut Ledger, job: &Job) -> Option<Transcript> {
        let paths = kept_paths(job)?;
        let key = self.key(ledger, job.step)?;
        let started = FileTime::now();
        let mut lists = input_lists(self.store, key).into_iter();
        let result = lists
            .find_map(|list| NodeResult::fetch(self.store, key, &with_contents(ledger, list)?))?;
        let printed = result.printed.open(self.store, || None, ".".as_ref())?;

        let outset = ledger.begin(job);
        ledger.flush().ok()?;
        ledger.now.disk.distrust();
        let folder = ledger.now.disk.folder;
        for (path, output) in paths.iter().zip(&result.outputs) {
            let fill = |file: &mut std::fs::File| match self
                .store
                .read_blob(output.content.digest, file)
            {
                true => Ok(()),
                false => Err(std::io::ErrorKind::NotFound.into()),
            };
            replace(folder, path, output, fill).ok()?;
        }
        let outputs = job.outputs.iter();
        let product = Product {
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
        let cost = Cost {
            micros: result.cost.micros,
            peak: result.cost.peak.map_or(0, |(least, _)| least),
        };
        ledger.succeed(job, &outset, product, cost);
        Some(printed)
    }

    /// Stores the outputs of a job that has just been recorded, if they can be restored.
    pub fn publish(
        &mut self,
        ledger: &mut Ledger,
        job: &Job,
        discovered: &[FileId],
        cost: Cost,
        printed: &Transcript,
    ) -> Option<()> {
        let paths = kept_paths(job)?;
        let key = self.key(ledger, job.step)?;
        let path = |&file: &FileId| spell(ledger.manifest().files.bytes(file));
        let discovered = with_contents(ledger, discovered.iter().map(path).collect())?;
        let outputs = paths.iter().map(|path| self.store_output(ledger, path));
        let result = NodeResult {
            outputs: outputs.collect::<Option<_>>()?,
            cost: result::Cost {
                micros: cost.micros,
                size: 0,
                peak: Some((cost.peak, cost.peak)),
            },
            printed: Printed::keep(printed, Some(self.store), None),
            discovered,
            restorable: true,
        };
        result.publish(self.store, key, true);
        Some(())
    }

    fn store_output(&self, ledger: &Ledger, path: &str) -> Option<Output> {
        let folder = ledger.now.disk.folder;
        let Snapshot { stamp, content, .. } = snapshot(ledger, path)?;
        let is_stamp = stamp.size == 0 || path.ends_with("stamp");
        if is_stamp || is_link(folder, path) {
            return None;
        }
        let mut file = folder.open_file(path).ok()?;
        let mode = file.metadata().ok()?.mode() & 0o777;
        let private = mode & 0o004 == 0;
        (self.store).put_blob(content.digest, stamp.size, private, &mut file);
        Some(Output {
            content,
            size: stamp.size,
            mode,
        })
    }

    fn key(&mut self, ledger: &mut Ledger, step: StepId) -> Option<Key> {
        let mut stack = self.untraced(ledger, step);
        while let Some(&earlier) = stack.last() {
            let untraced = self.untraced(ledger, earlier);
            if !untraced.is_empty() {
                stack.extend(untraced);
                continue;
            }
            stack.pop();
            if !self.ancestries.contains_key(&earlier) {
                let ancestry = self.ancestry(ledger, earlier);
                self.ancestries.insert(earlier, ancestry);
            }
        }
        self.recipe(ledger, step).map(Key)
    }

    /// The producers of a step's inputs whose ancestry is not known yet.
    fn untraced(&self, ledger: &Ledger, step: StepId) -> Vec<StepId> {
        let manifest = ledger.manifest();
        let inputs = manifest.step(step).dirtying_inputs().iter();
        let producers = inputs.filter_map(|&file| manifest.files.producer(file));
        let untraced = producers.filter(|producer| !self.ancestries.contains_key(producer));
        untraced.collect()
    }

    fn ancestry(&mut self, ledger: &mut Ledger, step: StepId) -> Option<Digest> {
        let recipe = self.recipe(ledger, step)?;
        let Ledger { now, log } = ledger;
        let definition = now.manifest.step(step);
        if !definition.is_phony() || definition.inputs().is_empty() {
            for output in now.files_of(step, Step::outputs) {
                now.look(log, output).exists().then_some(())?;
            }
        }
        let mut parts = recipe.0.to_vec();
        let record = log.record(Ledger::key(&now.manifest, step));
        for input in record.into_iter().flat_map(|record| record.discovered()) {
            let file = log.resolve(&mut now.manifest.files, input.key)?;
            parts.extend(now.look(log, file).content.to_le_bytes());
        }
        Some(Digest::of(&parts))
    }

    /// A digest of a step's command, program, outputs' paths and declared inputs.
    fn recipe(&mut self, ledger: &mut Ledger, step: StepId) -> Option<Digest> {
        let Ledger { now, log } = ledger;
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
            parts.push(now.look(log, input).content.to_le_bytes().to_vec());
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
            let request = crate::tool::Request {
                name: word,
                tool: Some(&tool),
                search: crate::tool::Search::on_path(&search),
                dir: ".".as_ref(),
            };
            Some(request.identify(self.store).ok()?.digest)
        };
        let entry = self.programs.entry(word.into());
        *entry.or_insert_with(|| identify().unwrap_or_default())
    }
}

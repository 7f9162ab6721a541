//! What happens when a command ends: its result is recorded, or it is retried, or it has failed.

use super::edges::Order;
use super::{GraphDecider, NodeState, node_ids};
use crate::engine::{Launch, Scheduler, Status};
use crate::folder::depfile::path_of;
use crate::folder::{FileStatus, FileTime};
use crate::footprint::{Decline, Findings, Sharing};
use crate::graph::estimate::peak_key;
use crate::graph::job::{Done, Produced};
use crate::graph::last_result::{Basis, Kept};
use crate::graph::workspace::Watch;
use crate::process::{Failure, Transcript};
use crate::report::Reason;
use crate::results::{Cost, NodeResult, peaks};
use rustc_hash::FxHashMap;
use sspur_graph::{Content, Key, NodeId, Text};

impl GraphDecider<'_, '_> {
    pub(super) fn accept(&mut self, launch: &Launch, done: Done, scheduler: &mut Scheduler) {
        let Done {
            attempt: done,
            findings,
        } = done;
        let (ids, printed, measurement) = (node_ids(launch), &done.printed, &done.measurement);
        let (first, name) = (ids[0], &self.workspace.index.node(ids[0]).name);
        self.recorder.report.processes += u64::from(measurement.peak.is_some());
        match done.result {
            Ok(Some(members)) => {
                (self.recorder).record_times(&launch.tasks, launch.lane, measurement);
                let shares = findings.map(|findings| self.divide(findings, &ids));
                let mut shares = shares.unwrap_or_default().into_iter();
                for made in members {
                    self.succeed(made, shares.next(), printed, measurement.peak);
                }
            }
            Err(Failure::Interrupted) => {}
            Err(failure) if ids.len() == 1 => {
                if self.recorder.should_retry(first.0, name, &failure) {
                    return self.enqueue(first, scheduler);
                }
                self.recorder
                    .record_times(&launch.tasks, launch.lane, measurement);
                let order = (findings.as_ref())
                    .map(|found| self.check_order(first, &found.facts, found.unsteady.as_ref()));
                if let None | Some(Order::Kept) = order {
                    self.fail(first, &failure, printed);
                    if let Some(note) = findings.and_then(|findings| findings.setuid_note()) {
                        self.warn(first, &format!("{note}; give the node `\"observe\": false`, or build with --no-observe"));
                    }
                }
            }
            // Any file of a failed batch may be half written, so every member runs again by itself.
            result => {
                if result.is_ok() {
                    scheduler.stop_batching(launch.queue);
                }
                for id in ids {
                    self.progress[id.index()].unbatched = true;
                    self.enqueue(id, scheduler);
                }
            }
        }
    }

    /// What each member of a batch is taken to have done: all that the process did, but for reading the
    /// other members' own inputs. An input that was opened twice may have been read for any member.
    fn divide(&self, findings: Findings, ids: &[NodeId]) -> Vec<Findings> {
        if ids.len() == 1 {
            return vec![findings];
        }
        let (index, spellings) = (self.workspace.index, self.workspace.spellings);
        let mut owners: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &id in ids {
            for &file in index.inputs(id) {
                owners.entry(file).or_default().push(id);
            }
        }
        let share = |id: &NodeId| {
            let mut share = findings.clone();
            share.facts.retain(|fact| {
                let owners = spellings
                    .file(index, &fact.path)
                    .and_then(|file| owners.get(&file));
                owners.is_none_or(|owners| owners.contains(id))
                    || findings.reopened.contains(&fact.path)
            });
            share
        };
        ids.iter().map(share).collect()
    }

    /// Says why a result that was observed, or was to be, is not shared.
    fn explain_sharing(&mut self, id: NodeId, sharing: &Sharing) {
        let why = match sharing {
            Sharing::Anywhere => return,
            Sharing::Folder(why) => why.to_string(),
            Sharing::Never(why) => why.to_string(),
        };
        match sharing {
            Sharing::Never(Decline::Unobservable(_)) => {
                if self.warned_causes.insert("unobservable".into()) {
                    self.recorder.warn(&format!(
                        "{why}; so only declared inputs count, and results serve only this folder"
                    ));
                }
                return;
            }
            Sharing::Never(Decline::Server(_) | Decline::Unseen(_))
                if self.warned_causes.insert("unseen".into()) =>
            {
                self.warn(id, &format!("{why}; not all of its inputs can be seen, so its result is not shared, nor is that of any other such node"));
            }
            _ => {}
        }
        self.explain(id, vec![Reason::NotShared(why.into())]);
    }

    fn succeed(
        &mut self,
        made: Produced,
        findings: Option<Findings>,
        printed: &Transcript,
        peak: Option<(u64, u64)>,
    ) {
        let (index, id) = (self.workspace.index, made.member.id);
        let node = index.node(id);
        let timing = self.recorder.report.nodes[id.index()].run;
        let (micros, size) = (timing.map_or(0, |run| run.end - run.start), node.size);
        let mut result = NodeResult {
            cost: Cost { micros, size, peak },
            outputs: made.outputs.iter().map(Into::into).collect(),
            printed: self.workspace.keep_printed(id, printed),
            discovered: Vec::new(),
            restorable: made.restorable,
        };
        for (&file, &snapshot) in index.outputs(id).iter().zip(&made.outputs) {
            self.workspace.set_written(file, snapshot);
        }
        let basis = match findings {
            None if self.workspace.watch(id) == Watch::Vouched => Basis::Vouched,
            None => Basis::Unobserved,
            Some(findings) => {
                if !matches!(
                    self.check_order(id, &findings.facts, findings.unsteady.as_ref()),
                    Order::Kept
                ) {
                    return;
                }
                self.explain_sharing(id, &findings.sharing);
                let mut footprint = self.workspace.observed.footprint(&findings);
                footprint.is_of_batch = timing.is_some_and(|run| run.batch > 1);
                match findings.sharing {
                    Sharing::Never(Decline::Unobservable(_)) => Basis::Unobserved,
                    _ => Basis::Observed(footprint.into()),
                }
            }
        };
        self.recorder.report.repeatable &= !self.workspace.contradicts(id, &result);
        self.workspace.expect(id, &result);
        if let Some((peak, _)) = peak.filter(|_| !self.workspace.options.no_cache) {
            peaks::remember(self.workspace.store, peak_key(node), peak);
        }
        let check = || self.check_discovered(id, made.discovered, made.tick);
        match made.uncacheable.map_or_else(check, Err) {
            Ok(discovered) => {
                result.discovered = discovered;
                let (recipe, kept) = (&made.member.recipe, Kept { result, basis });
                self.workspace.save(id, recipe, &kept);
                self.workspace.publish(id, Key::of(recipe), &kept);
                self.note_basis(id, &kept);
            }
            Err(uncacheable) => {
                self.recorder.report.repeatable = false;
                if self.warned_causes.insert(uncacheable.clone()) {
                    self.warn(id, &format!("{uncacheable}; its result is not kept, so it will run again, as will any other node that this affects"));
                }
            }
        }
        self.resolve(id, Status::Ran, micros, printed);
    }

    /// The contents of discovered inputs, if they are sure to be what a command that began at `tick` read.
    fn check_discovered(
        &mut self,
        id: NodeId,
        paths: Vec<Text>,
        tick: FileTime,
    ) -> Result<Vec<(Text, Content)>, String> {
        let mut discovered = Vec::new();
        for path in paths {
            let (file, journal) = (path_of(&path), &mut *self.workspace.journal);
            let shown = file.display();
            let Ok(FileStatus::File(snapshot)) = self.workspace.folder.observe(&file, journal)
            else {
                return Err(format!("cannot read `{shown}`, which its depfile names"));
            };
            if !snapshot.stamp.was_settled_at(tick) {
                return Err(format!("input `{shown}` changed while it ran"));
            }
            snapshot.remember(&file, journal);
            match self.workspace.built_here(&path) {
                Some((_, producer))
                    if self.progress[producer.index()].state != NodeState::Resolved =>
                {
                    let producer = &self.workspace.index.node(producer).name;
                    self.recorder.report.repeatable = false;
                    self.warn(id, &format!("missing edge: it read `{path}` before `{producer}` made it; add that file to its inputs"));
                }
                Some(_) => {}
                None => {
                    let first_seen = self.workspace.discovered.entry(path.clone());
                    self.recorder.report.repeatable &=
                        first_seen.or_insert(Some(snapshot)).is_some();
                }
            }
            discovered.push((path, snapshot.content));
        }
        Ok(discovered)
    }

    pub(super) fn fail(&mut self, id: NodeId, failure: &Failure, printed: &Transcript) {
        let node = self.workspace.index.node(id);
        self.progress[id.index()].state = NodeState::Failed;
        let line = node.command_line();
        (self.recorder).fail(id.0, &node.name, line.as_bytes(), failure, printed);
    }
}

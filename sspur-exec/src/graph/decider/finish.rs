//! What happens when a command ends: its result is recorded, or it is retried, or it has failed.

use super::{GraphDecider, NodeState, node_ids};
use crate::engine::{Launch, Scheduler, Status};
use crate::folder::depfile::path_of;
use crate::folder::{FileStatus, FileTime};
use crate::graph::estimate::peak_key;
use crate::graph::job::{Done, Produced};
use crate::graph::last_result::LastResult;
use crate::process::{Failure, Transcript};
use crate::results::{Cost, NodeResult, peaks};
use sspur_graph::{Content, Key, NodeId, Text};

impl GraphDecider<'_, '_> {
    pub(super) fn accept(&mut self, launch: &Launch, done: Done, scheduler: &mut Scheduler) {
        let (ids, printed, measurement) = (node_ids(launch), &done.printed, &done.measurement);
        let (first, name) = (ids[0], &self.workspace.index.node(ids[0]).name);
        self.recorder.report.processes += u64::from(measurement.peak.is_some());
        match done.result {
            Ok(Some(members)) => {
                (self.recorder).record_times(&launch.tasks, launch.lane, measurement);
                for made in members {
                    self.succeed(made, printed, measurement.peak);
                }
            }
            Err(Failure::Interrupted) => {}
            Err(failure) if ids.len() == 1 => {
                if self.recorder.should_retry(first.0, name, &failure) {
                    return self.enqueue(first, scheduler);
                }
                self.recorder
                    .record_times(&launch.tasks, launch.lane, measurement);
                self.fail(first, &failure, printed);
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

    fn succeed(&mut self, made: Produced, printed: &Transcript, peak: Option<(u64, u64)>) {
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
        self.recorder.report.repeatable &= !self.workspace.contradicts(id, &result);
        for (&file, &snapshot) in index.outputs(id).iter().zip(&made.outputs) {
            self.workspace.set_written(file, snapshot);
        }
        self.workspace.expect(id, &result);
        if let Some((peak, _)) = peak.filter(|_| !self.workspace.options.no_cache) {
            peaks::remember(self.workspace.store, peak_key(node), peak);
        }
        let check = || self.check_discovered(id, made.discovered, made.tick);
        match made.uncacheable.map_or_else(check, Err) {
            Ok(discovered) => {
                result.discovered = discovered;
                let recipe = &made.member.recipe;
                LastResult::save(self.workspace.journal, index, id, recipe, &result);
                self.workspace.publish(id, Key::of(recipe), &result);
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
                    self.warn(id, &format!("it read `{path}` before `{producer}` made it; add that file to its inputs"));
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

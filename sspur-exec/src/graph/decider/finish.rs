//! What happens when a command ends: its result is recorded, or it is retried, or it has failed.

use super::{GraphDecider, NodeState, node_ids};
use crate::engine::{Launch, Scheduler, Status};
use crate::folder::depfile::path_of;
use crate::folder::{FileStatus, FileTime};
use crate::graph::estimate::peak_key;
use crate::graph::job::{Done, Produced};
use crate::graph::last_result::LastResult;
use crate::process::{Attempt, Failure, Transcript};
use crate::results::{Cost, NodeResult, peaks};
use sspur_graph::{Content, Key, NodeId, Text};

impl GraphDecider<'_, '_> {
    pub(super) fn accept(&mut self, launch: &Launch, done: Done, scheduler: &mut Scheduler) {
        let Attempt {
            result,
            printed,
            measurement,
        } = done;
        let ids = node_ids(launch);
        let (first, name) = (ids[0], &self.workspace.index.node(ids[0]).name);
        self.recorder.report.processes += u64::from(measurement.peak.is_some());
        match result {
            Ok(Some(made)) => {
                self.recorder
                    .record_times(&launch.tasks, launch.lane, &measurement);
                made.into_iter()
                    .for_each(|made| self.succeed(made, &printed, measurement.peak));
            }
            Err(Failure::Interrupted) => {}
            Err(failure) if ids.len() == 1 => {
                if self.recorder.should_retry(first.0, name, &failure) {
                    return self.enqueue(first, scheduler);
                }
                self.recorder
                    .record_times(&launch.tasks, launch.lane, &measurement);
                self.fail(first, &failure, &printed);
            }
            // Any file of a failed batch may be half written, so every member runs again by itself.
            _ => {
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
        let micros = self.recorder.report.nodes[id.index()]
            .run
            .map_or(0, |run| run.end - run.start);
        let mut result = NodeResult {
            cost: Cost {
                micros,
                size: node.size,
                peak,
            },
            outputs: made.outputs.iter().map(Into::into).collect(),
            printed: self.workspace.keep_printed(id, printed),
            discovered: Vec::new(),
            restorable: made.restorable,
        };
        for (&file, &snapshot) in index.outputs(id).iter().zip(&made.outputs) {
            // A lost output may have come out differently after its readers were served for the old
            // contents. The next build must then look them up again.
            let expected = self.workspace.files[file.index()].expected;
            self.recorder.report.repeatable &=
                expected.is_none_or(|expected| expected.content == snapshot.content);
            self.workspace.set_disk(file, snapshot);
            self.workspace.tools.note_written(index.path(file));
        }
        self.workspace.expect(id, &result);
        if let Some((peak, _)) = peak.filter(|_| !self.workspace.options.no_cache) {
            peaks::remember(self.workspace.store, peak_key(node), peak);
        }
        match made.uncacheable.map_or_else(
            || self.check_discovered(id, made.discovered, made.tick),
            Err,
        ) {
            Ok(discovered) => {
                result.discovered = discovered;
                LastResult::save(
                    self.workspace.journal,
                    index,
                    id,
                    &made.member.recipe,
                    &result,
                );
                if result.restorable && !self.workspace.options.no_cache {
                    let key = Key::of(&made.member.recipe);
                    self.workspace
                        .cache()
                        .publish(key, node.depfile.is_some(), &result);
                }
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
            let shown = || path.replace('\0', "");
            let Ok(FileStatus::File(snapshot)) = self
                .workspace
                .folder
                .observe(path_of(&path), self.workspace.journal)
            else {
                return Err(format!(
                    "cannot read `{}`, which its depfile names",
                    shown()
                ));
            };
            if !snapshot.stamp.was_settled_at(tick) {
                return Err(format!("input `{}` changed while it ran", shown()));
            }
            snapshot.remember(path_of(&path), self.workspace.journal);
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
                    let first_seen = self
                        .workspace
                        .discovered
                        .entry(path.clone())
                        .or_insert(Some(snapshot));
                    self.recorder.report.repeatable &= first_seen.is_some();
                }
            }
            discovered.push((path, snapshot.content));
        }
        Ok(discovered)
    }

    pub(super) fn fail(&mut self, id: NodeId, failure: &Failure, printed: &Transcript) {
        let node = self.workspace.index.node(id);
        self.progress[id.index()].state = NodeState::Failed;
        self.recorder.fail(
            id.0,
            &node.name,
            node.command_line().as_bytes(),
            failure,
            printed,
        );
    }
}

//! What happens when a command ends: its result is recorded, or it is retried, or it has failed.

use super::{Run, State, node_ids};
use crate::build::estimate::peak_key;
use crate::build::job::{Done, Failure, Made, Measured};
use crate::build::result::{Cost, Memo, NodeResult};
use crate::depfile::path_of;
use crate::files::Observed;
use crate::peaks;
use crate::printer::Event;
use crate::process::Transcript;
use crate::report::{self, Status};
use crate::schedule::{Launch, Scheduler};
use crate::stamp::FileTime;
use sspur_graph::{Content, Key, NodeId, Text};

impl Run<'_, '_> {
    pub(super) fn accept(&mut self, launch: &Launch, done: Done, scheduler: &mut Scheduler) {
        let Done { measured, made } = done;
        let ids = node_ids(launch);
        self.report.processes += u64::from(measured.peak.is_some());
        let first = ids[0];
        let cause = match made {
            Ok(made) => {
                self.note_runs(&ids, launch.lane, &measured);
                return made
                    .into_iter()
                    .for_each(|made| self.succeed(made, &measured));
            }
            Err(Failure::Interrupted) => return,
            // A file that a failed batch left may be half-written, so no member is believed.
            Err(failure) if ids.len() > 1 => {
                if matches!(failure, Failure::Unattributed) {
                    scheduler.stop_batching(launch.queue);
                }
                for id in ids {
                    self.progress[id.index()].single = true;
                    self.enqueue(id, scheduler);
                }
                return;
            }
            Err(Failure::OutOfMemory(cause)) if !self.progress[first.index()].starved => {
                self.warn(
                    first,
                    &format!("{cause}, most likely out of memory; retrying it alone"),
                );
                self.progress[first.index()].starved = true;
                return self.enqueue(first, scheduler);
            }
            Err(Failure::OutOfMemory(cause)) => {
                format!("{cause}, most likely out of memory, even when run alone")
            }
            Err(Failure::Other(cause)) => cause,
            Err(Failure::Unattributed) => unreachable!("a single command's output is its own"),
        };
        self.note_runs(&ids, launch.lane, &measured);
        self.fail(first, &cause, &measured.printed);
    }

    /// Lays the members end to end over the process's time, each in proportion to its size.
    fn note_runs(&mut self, ids: &[NodeId], lane: u32, measured: &Measured) {
        let index = self.workspace.index;
        let size = |id: NodeId| index.node(id).size.max(1) as f64;
        let total: f64 = ids.iter().copied().map(size).sum();
        let mut start = measured
            .started
            .saturating_duration_since(self.started)
            .as_micros() as u64;
        for &id in ids {
            let share =
                |time: std::time::Duration| (time.as_micros() as f64 * size(id) / total) as u64;
            let (end, peak) = (
                start + share(measured.wall),
                measured.peak.map_or(0, |(least, _)| least),
            );
            let run = report::Run {
                start,
                end,
                cpu: share(measured.cpu),
                lane,
                peak,
                batch: ids.len() as u32,
            };
            self.report.nodes[id.index()].run = Some(run);
            start = end;
        }
    }

    fn succeed(&mut self, made: Made, measured: &Measured) {
        let (index, id) = (self.workspace.index, made.member.id);
        let node = index.node(id);
        let micros = self.report.nodes[id.index()]
            .run
            .map_or(0, |run| run.end - run.start);
        let mut result = NodeResult {
            cost: Cost {
                micros,
                size: node.size,
                peak: measured.peak,
            },
            outputs: made.outputs.iter().map(Into::into).collect(),
            printed: self.workspace.keep_printed(id, &measured.printed),
            discovered: Vec::new(),
            restorable: made.restorable,
        };
        for (&file, &snapshot) in index.outputs(id).iter().zip(&made.outputs) {
            // Readers that were served for a lost output must be looked up again if it came out differently.
            let expected = self.workspace.files[file.index()].expected;
            self.report.repeatable &=
                expected.is_none_or(|expected| expected.content == snapshot.content);
            self.workspace.set_disk(file, snapshot);
            self.workspace.tools.note_written(index.path(file));
        }
        self.workspace.expect(id, &result);
        if let Some((peak, _)) = measured.peak.filter(|_| !self.workspace.options.no_cache) {
            peaks::remember(self.workspace.store, peak_key(node), peak);
        }
        match made
            .doubt
            .map_or_else(|| self.vouch_for(id, made.discovered, measured.tick), Err)
        {
            Ok(discovered) => {
                result.discovered = discovered;
                Memo::save(
                    self.workspace.journal,
                    index,
                    id,
                    &made.member.recipe,
                    &result,
                );
                if result.restorable && !self.workspace.options.no_cache {
                    result.publish(
                        self.workspace.store,
                        Key::of(&made.member.recipe),
                        node.depfile.is_some(),
                    );
                }
            }
            Err(doubt) => {
                self.report.repeatable = false;
                if self.doubts.insert(doubt.clone()) {
                    self.warn(id, &format!("{doubt}; its result is not kept, so it will run again, as will any other node that this affects"));
                }
            }
        }
        self.resolve(id, Status::Ran, micros, &measured.printed);
    }

    /// The contents of discovered inputs, if they are sure to be what a command that began at `tick` read.
    fn vouch_for(
        &mut self,
        id: NodeId,
        paths: Vec<Text>,
        tick: FileTime,
    ) -> Result<Vec<(Text, Content)>, String> {
        let mut discovered = Vec::new();
        for path in paths {
            let shown = || path.replace('\0', "");
            let Ok(Observed::File(snapshot)) = self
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
                Some((_, producer)) if self.progress[producer.index()].state != State::Resolved => {
                    let producer = &self.workspace.index.node(producer).name;
                    self.report.repeatable = false;
                    self.warn(id, &format!("it read `{path}` before `{producer}` made it; add that file to its inputs"));
                }
                Some(_) => {}
                None => {
                    let first_seen = self
                        .workspace
                        .discovered
                        .entry(path.clone())
                        .or_insert(Some(snapshot));
                    self.report.repeatable &= first_seen.is_some();
                }
            }
            discovered.push((path, snapshot.content));
        }
        Ok(discovered)
    }

    pub(super) fn fail(&mut self, id: NodeId, cause: &str, output: &Transcript) {
        let node = self.workspace.index.node(id);
        self.progress[id.index()].state = State::Failed;
        self.report.nodes[id.index()].status = Status::Failed;
        self.failures += 1;
        self.observer.event(Event::Failed {
            name: &node.name,
            command: &node.command_line(),
            cause,
            output,
        });
    }
}

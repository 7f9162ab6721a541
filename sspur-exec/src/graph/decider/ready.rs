//! What happens to a node whose inputs are known: it is served, made to wait, or queued to run.

use super::edges::Order;
use super::{GraphDecider, NodeState};
use crate::engine::{Outcome, Queue, QueueId, Scheduler, Status, Task};
use crate::graph::Observe;
use crate::graph::last_result::{Basis, Kept, remembered_edges};
use crate::graph::lookup::Lookup;
use crate::graph::workspace::Watch;
use crate::process::observe::{self, Unobservable};
use crate::process::{Failure, Transcript};
use crate::report::{Event, Reason};
use sspur_graph::{FileId, NodeId};

impl GraphDecider<'_, '_> {
    pub(super) fn consider(&mut self, id: NodeId, scheduler: &mut Scheduler) {
        let lookup = match self
            .workspace
            .look_up(id, !self.progress[id.index()].ignores_old_edges)
        {
            Ok(lookup) => lookup,
            // The tool may be one that a real run would have built by now.
            Err(_) if self.workspace.options.dry_run => Lookup::Unknown(vec![Reason::NeverBuilt]),
            Err(error) => {
                let failure = Failure::Other(error.to_string());
                return self.fail(id, &failure, &Transcript::default());
            }
        };
        let Err(reasons) = self.act_on(id, lookup) else {
            return;
        };
        if self.workspace.options.dry_run {
            return self.would_run(id, reasons);
        }
        if self.try_remote(id, &reasons, scheduler) {
            return;
        }
        let (index, journal) = (self.workspace.index, &*self.workspace.journal);
        let used_before = remembered_edges(journal, index, id);
        let used_before = used_before.iter().filter_map(|path| index.file(path));
        for file in used_before.collect::<Vec<_>>() {
            // This only saves a run, so it does not matter if it fails.
            if index.producer(file).is_some_and(|producer| producer != id) {
                self.workspace.put_in_place(file);
            }
        }
        let lost = self.gather(
            index
                .inputs(id)
                .iter()
                .copied()
                .chain(self.learned_inputs(id)),
        );
        if lost.is_empty() {
            self.explain(id, reasons);
            self.enqueue(id, scheduler);
        } else {
            self.wait_for(id, &lost);
        }
    }

    /// Serves the node or has it wait, or says why it must run.
    pub(super) fn act_on(&mut self, id: NodeId, lookup: Lookup) -> Result<(), Vec<Reason>> {
        match lookup {
            Lookup::Remembered(kept) => return self.serve(id, &kept, Vec::new(), false),
            Lookup::Stored(kept, reasons) => return self.serve(id, &kept, reasons, true),
            Lookup::Unknown(reasons) => return Err(reasons),
            Lookup::After(producer) => {
                self.need(producer);
                self.undeclared_waits.push((id, producer));
                self.wait_for(id, &[producer]);
            }
            Lookup::Needs(files) => {
                for file in files {
                    self.workspace.learned.add(id, file);
                }
                self.reconsider(id);
            }
        }
        Ok(())
    }

    /// Puts back the side files and folders of a result. Nothing tells who reads them, so none is left packed.
    fn restore_side_files(&mut self, id: NodeId, kept: &Kept, reasons: &mut Vec<Reason>) -> bool {
        let Some(footprint) = kept.footprint() else {
            return true;
        };
        let (workspace, cache) = (&self.workspace, &self.workspace.observed);
        let restored = match workspace
            .with_declared(id, |declared| cache.lacking_side_files(footprint, declared))
        {
            Err(path) => Err(Reason::SideFile(path.clone())),
            Ok(lacking) => {
                if reasons.is_empty() {
                    reasons.extend(
                        lacking
                            .iter()
                            .map(|(path, _)| Reason::SideFile((*path).clone())),
                    );
                }
                match workspace.options.dry_run {
                    true => Ok(()),
                    false => (cache.restore_side_files(&lacking))
                        .map_err(|path| Reason::NotInStore(path.clone())),
                }
            }
        };
        restored.map_err(|reason| reasons.push(reason)).is_ok()
    }

    /// Resolves a node with a known result, or says why it must run after all.
    fn serve(
        &mut self,
        id: NodeId,
        kept: &Kept,
        mut reasons: Vec<Reason>,
        stored: bool,
    ) -> Result<(), Vec<Reason>> {
        let (result, unchanged) = (&kept.result, reasons.is_empty());
        if let Some(footprint) = kept
            .footprint()
            .filter(|_| stored && !self.workspace.options.dry_run)
        {
            let facts = self
                .workspace
                .observed
                .facts(footprint, Some(self.workspace.journal));
            if !matches!(
                self.check_order(id, &facts.unwrap_or_default(), None),
                Order::Kept
            ) {
                return Ok(());
            }
        }
        if !self.restore_side_files(id, kept, &mut reasons) {
            return Err(reasons);
        }
        let index = self.workspace.index;
        let Some(printed) = self.workspace.open_printed(id, &result.printed) else {
            reasons.push(Reason::PrintedTextLost);
            return Err(reasons);
        };
        self.workspace.expect(id, result);
        for &file in index.outputs(id) {
            let state = &self.workspace.files[file.index()];
            if !state.wanted || state.is_in_place() {
                continue;
            }
            if unchanged {
                let reason = if state.disk.is_some() {
                    Reason::OutputChanged
                } else {
                    Reason::OutputMissing
                };
                reasons.push(reason(index.path(file).into()));
            }
            if !self.obtain(file) {
                reasons.push(Reason::NotInStore(index.path(file).into()));
                if !self.progress[id.index()].readers_notified {
                    // Nodes that found this file through a depfile must wait for the new one.
                    for file in index.outputs(id) {
                        self.workspace.files[file.index()].expected = None;
                    }
                }
                return Err(reasons);
            }
        }
        if stored {
            let recipe = std::mem::take(&mut self.workspace.recipe);
            self.workspace.save(id, &recipe, kept);
            self.workspace.recipe = recipe;
        }
        self.note_basis(id, kept);
        let mut status = if stored {
            Status::Cached
        } else {
            Status::UpToDate
        };
        if !reasons.is_empty() {
            status = Status::Cached;
            self.restored.push(id);
            (self.recorder.report.nodes[id.index()].reasons).extend(reasons);
        }
        self.resolve(id, status, result.cost.micros, &printed);
        Ok(())
    }

    pub(super) fn note_basis(&mut self, id: NodeId, kept: &Kept) {
        if let Some(footprint) = kept.footprint() {
            self.with_footprints.push(id);
            let side_files = footprint
                .side_files
                .iter()
                .map(|(path, _)| (path.clone(), id));
            self.workspace.learned.side_files.extend(side_files);
        } else if matches!(kept.basis, Basis::Unobserved)
            && self.workspace.watch(id) == Watch::Observed
        {
            // The next build may well be able to observe the node, and then has to run it.
            self.recorder.report.repeatable &= observe::probe() != Err(Unobservable::Nested);
        }
    }

    fn obtain(&mut self, file: FileId) -> bool {
        if self.workspace.options.dry_run {
            self.workspace.is_obtainable(file)
        } else {
            self.workspace.put_in_place(file)
        }
    }

    pub(super) fn explain(&mut self, id: NodeId, reasons: Vec<Reason>) {
        let node = &mut self.recorder.report.nodes[id.index()];
        (self.recorder.observer).event(Event::Explained(&node.name, &reasons));
        node.reasons.extend(reasons);
    }

    /// Explains the nodes that did not have to run, unless they would drown out those that did.
    pub(super) fn explain_restored(&mut self) {
        const MOST_EXPLAINED: usize = 8;
        self.restored.sort_unstable();
        self.restored.dedup();
        let (all, observer) = (&self.recorder.report.nodes, &mut self.recorder.observer);
        let nodes = self.restored.iter().map(|id| &all[id.index()]);
        let nodes = nodes.filter(|node| matches!(node.status, Status::Cached | Status::Remote));
        match nodes.clone().count() {
            ..=MOST_EXPLAINED => {
                nodes.for_each(|node| observer.event(Event::Explained(&node.name, &node.reasons)))
            }
            count => observer.event(Event::ManyRestored(count)),
        }
    }

    /// Unpacks those of `files` that are built, and returns the producers that must run first for that.
    pub(super) fn gather(&mut self, files: impl IntoIterator<Item = FileId>) -> Vec<NodeId> {
        let index = self.workspace.index;
        let mut lost = Vec::new();
        for file in files {
            let Some(producer) = index.producer(file) else {
                continue;
            };
            self.need(producer);
            let state = &mut self.progress[producer.index()].state;
            if *state == NodeState::Resolved && self.workspace.put_in_place(file) {
                continue;
            }
            self.workspace.files[file.index()].wanted = true;
            if *state == NodeState::Resolved {
                *state = NodeState::Waiting(0);
                self.resolved -= 1;
                self.ready.push_back(producer);
            }
            lost.push(producer);
        }
        lost
    }

    pub(super) fn wait_for(&mut self, id: NodeId, producers: &[NodeId]) {
        self.progress[id.index()].state = NodeState::Waiting(producers.len() as u32);
        for &producer in producers {
            self.late_readers.entry(producer).or_default().push(id);
        }
    }

    /// A node may once have used the output of one that now depends on it, so that
    /// each waits for the other. When nothing else can run, this picks a node that stops waiting.
    pub(super) fn break_undeclared_wait(&mut self) -> Option<NodeId> {
        if self.queued > 0
            || self.recorder.report.outcome == Outcome::Failed
            || self.workspace.options.dry_run
        {
            return None;
        }
        while let Some((id, producer)) = self.undeclared_waits.pop() {
            if let Some(readers) = self.late_readers.get_mut(&producer)
                && let Some(position) = readers.iter().rposition(|&reader| reader == id)
            {
                readers.swap_remove(position);
                self.progress[id.index()].ignores_old_edges = true;
                return Some(id);
            }
        }
        None
    }

    pub(super) fn enqueue(&mut self, id: NodeId, scheduler: &mut Scheduler) {
        let node = self.workspace.index.node(id);
        let (hosted, options) = (self.workspace.host.runs(node), self.workspace.options);
        let progress = &mut self.progress[id.index()];
        progress.state = NodeState::Queued;
        self.queued += 1;
        let singly =
            hosted || progress.unbatched || options.no_batch || options.observe == Observe::All;
        let mut queue = QueueId::DEFAULT;
        if let Some(batch) = node.batch.filter(|_| !singly) {
            let kind = (
                &node.command[..batch.shared],
                &node.env,
                self.workspace.watch(id),
            );
            let batch = Some(batch.worthwhile_size);
            let add = || {
                scheduler.add_queue(Queue {
                    batch,
                    ..Queue::default()
                })
            };
            queue = *self.batch_queues.entry(kind).or_insert_with(add);
        }
        let runs_again = self.progress[id.index()].readers_notified;
        let (priority, memory) = self.estimate(id);
        // Nodes that run inside the executor are quick. They go first so that their readers are all
        // ready in time to be batched together.
        let head_start = if hosted { u64::MAX / 2 } else { 0 };
        scheduler.push(Task {
            id: id.0,
            priority: priority.saturating_add(head_start),
            size: node.size.max(1),
            memory,
            queue,
            // A node that runs again for one lost output also rewrites its other outputs, which
            // running commands might be reading.
            alone: self.recorder.must_run_alone(id.0) || runs_again && node.outputs.len() > 1,
        });
    }

    /// Tells the node's readers that its outputs' contents are known.
    pub(super) fn resolve(
        &mut self,
        id: NodeId,
        status: Status,
        micros: u64,
        printed: &Transcript,
    ) {
        let node = &mut self.recorder.report.nodes[id.index()];
        // A node from another machine is served again once an output has been fetched.
        if node.status != Status::Remote || status == Status::Ran {
            node.status = status;
        }
        node.cost = micros;
        let progress = &mut self.progress[id.index()];
        progress.state = NodeState::Resolved;
        self.resolved += 1;
        let first_time = !std::mem::replace(&mut progress.readers_notified, true);
        if first_time && !printed.is_empty() {
            match printed {
                Transcript::Short(text, _) => self.recorder.report.printed.push(text.clone()),
                Transcript::Long(_) => self.recorder.report.repeatable = false,
            }
            // An earlier pass has shown the text of a node that is up to date.
            if self.earlier.is_empty() || status != Status::UpToDate {
                self.recorder.emit(Event::Printed(printed));
            }
        }
        let declared = self.readers.of(id).take_while(|_| first_time);
        let late = self.late_readers.remove(&id).unwrap_or_default();
        for reader in declared.chain(late) {
            if let NodeState::Waiting(count) = &mut self.progress[reader.index()].state {
                *count -= 1;
                self.ready.extend((*count == 0).then_some(reader));
            }
        }
    }

    fn would_run(&mut self, id: NodeId, reasons: Vec<Reason>) {
        self.explain(id, reasons);
        self.recorder.report.nodes[id.index()].status = Status::WouldRun;
        let line = self.workspace.index.node(id).command_line();
        self.announce(Event::WouldRun, id, &line);
    }

    /// In a dry run, lists the nodes behind those that would run.
    pub(super) fn list_pending(&mut self) {
        let index = self.workspace.index;
        for &id in index.order() {
            if self.recorder.report.nodes[id.index()].status == Status::Skipped {
                let inputs = index.inputs(id).iter();
                let pending =
                    inputs.filter(|file| self.workspace.files[file.index()].expected.is_none());
                let reasons = pending.map(|&file| Reason::InputPending(index.path(file).into()));
                self.would_run(id, reasons.collect());
            }
        }
    }
}

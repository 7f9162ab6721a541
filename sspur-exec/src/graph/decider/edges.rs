//! What happens when a command has used the output of a node that it has no edge to.

use super::{GraphDecider, NodeState};
use crate::engine::Status;
use crate::footprint::{Fact, State};
use crate::graph::last_result::{remember_edges, remembered_edges};
use crate::graph::undeclared::{Verdict, makes_edge};
use crate::process::{Failure, Transcript};
use rustc_hash::FxHashSet;
use sspur_graph::{FileId, NodeId, Text};

/// What a run's facts mean for its node.
pub(super) enum Order {
    /// Every output that it used was the right one.
    Kept,
    /// It came too early, and now waits to run again.
    Broken,
    /// It has failed for reading what is made from its own outputs.
    Cycle,
}

impl GraphDecider<'_, '_> {
    /// Names and remembers the edges that `facts` show to be missing. `unsteady` is a file that
    /// changed while the command ran.
    pub(super) fn check_order(
        &mut self,
        id: NodeId,
        facts: &[Fact],
        unsteady: Option<&Text>,
    ) -> Order {
        let (index, spellings) = (self.workspace.index, self.workspace.spellings);
        let listed = facts
            .iter()
            .filter(|fact| matches!(fact.state, State::Listed(_)));
        let listed: FxHashSet<_> = listed.map(|fact| fact.path.clone()).collect();
        let declared: FxHashSet<_> = index.inputs(id).iter().chain(index.outputs(id)).collect();
        let known = FxHashSet::from_iter(remembered_edges(self.workspace.journal, index, id));
        let (mut edges, mut is_early, mut named) = (Vec::new(), false, FxHashSet::default());
        for fact in facts.iter().filter(|fact| makes_edge(fact, &listed)) {
            let built = spellings.built(index, &fact.path);
            let maker = self.workspace.learned.side_files.get(&fact.path);
            let file = built.or_else(|| Some(index.outputs(*maker?)[0]));
            let Some(file) = file.filter(|file| !declared.contains(file)) else {
                continue;
            };
            let producer = index.producer(file).expect("it is an output");
            let expected = self.workspace.files[file.index()].expected;
            if expected.is_none() && self.workspace.comes_after(producer, id, true) {
                if fact.opened {
                    self.fail_for_cycle(id, &fact.path, producer);
                    return Order::Cycle;
                }
                continue;
            }
            if !known.contains(index.path(file)) && named.insert(producer) {
                self.name_missing_edge(id, &fact.path, producer, built.is_some());
            }
            edges.push(index.path(file));
            let is_current = expected.is_some_and(|expected| match &fact.state {
                _ if built.is_none() => self.workspace.observed.state(&fact.path) == fact.state,
                State::Link(_) => self.workspace.observed.state(&fact.path) == fact.state,
                state => *state == State::File(expected.content),
            });
            is_early |= (!is_current || unsteady.is_some()) && self.workspace.learned.add(id, file);
        }
        remember_edges(self.workspace.journal, index, id, &edges);
        for file in self.workspace.unpacked_in(id, &listed) {
            is_early |= self.workspace.learned.add(id, file);
        }
        if !is_early {
            return Order::Kept;
        }
        self.reconsider(id);
        Order::Broken
    }

    fn name_missing_edge(&mut self, id: NodeId, path: &str, producer: NodeId, is_output: bool) {
        if !self.workspace.comes_after(id, producer, false) {
            let name = &self.workspace.index.node(producer).name;
            let advice = match is_output {
                true => "add that file to its inputs",
                false => "declare that file as an output of the one and an input of the other",
            };
            self.warn(id, &format!("missing edge: it reads `{path}`, which `{name}` makes, but does not depend on that node. It now runs after it; {advice}"));
        }
    }

    fn fail_for_cycle(&mut self, id: NodeId, path: &str, producer: NodeId) {
        let [reader, writer] = [id, producer].map(|id| &self.workspace.index.node(id).name);
        let cause = format!(
            "dependency cycle: `{reader}` reads `{path}`, which `{writer}` makes, and `{writer}` depends on `{reader}`"
        );
        self.fail(id, &Failure::Other(cause), &Transcript::default());
    }

    /// Has the node looked up again, once the outputs that it is now known to need are in place.
    pub(super) fn reconsider(&mut self, id: NodeId) {
        match self.gather(self.learned_inputs(id))[..] {
            [] => {
                self.progress[id.index()].state = NodeState::Waiting(0);
                self.ready.push_back(id);
            }
            ref producers => self.wait_for(id, producers),
        }
    }

    pub(super) fn learned_inputs(&self, id: NodeId) -> Vec<FileId> {
        (self.workspace.learned.inputs.get(&id).cloned()).unwrap_or_default()
    }

    /// Makes a node part of the build that the targets did not seem to need, with all that it depends on.
    pub(super) fn need(&mut self, root: NodeId) {
        if self.workspace.needed[root.index()] {
            return;
        }
        let (index, added) = (self.workspace.index, self.workspace.mark_needed(vec![root]));
        self.total += added.len();
        for &id in &added {
            self.recorder.report.nodes[id.index()].status = Status::Skipped;
        }
        if let Err(error) = self.workspace.observe_files(&added) {
            return self.fail(
                root,
                &Failure::Other(error.to_string()),
                &Transcript::default(),
            );
        }
        for id in added {
            let lacks_result =
                |producer: &NodeId| !self.progress[producer.index()].readers_notified;
            let producers: Vec<_> = index.dependencies(id).filter(lacks_result).collect();
            self.wait_for(id, &producers);
            self.ready.extend(producers.is_empty().then_some(id));
        }
    }

    /// Checks every footprint once more, now that all nodes have run, which also notes the files for the
    /// shortcut. Says whether some node came before a side file that it used, or an output that it listed.
    pub(super) fn review(&mut self) -> bool {
        let (index, mut is_behind) = (self.workspace.index, false);
        self.workspace.observed.files_changed();
        // The second round looks again at files that were too new for their stamps to be trusted.
        for is_first in [true, false] {
            if !is_first && !self.workspace.observed.settle() {
                break;
            }
            for id in self.with_footprints.clone() {
                let kept = self.workspace.last_result(id).map(|last| last.kept);
                let Some(footprint) = kept.as_ref().and_then(|kept| kept.footprint()) else {
                    continue;
                };
                let has_side_files = self.workspace.lacks_no_side_file(id, footprint);
                let changes = match self.workspace.judge(id, footprint) {
                    Verdict::Holds if has_side_files => continue,
                    Verdict::Differs(changes) if is_first => changes,
                    _ => Vec::new(),
                };
                self.recorder.report.repeatable = false;
                for (fact, _) in &changes {
                    // No edge orders a listing, so one further pass is all that can be done for it.
                    is_behind |= matches!(fact.state, State::Listed(_))
                        && self.earlier.is_empty()
                        && self.workspace.has_unordered_output(id, &fact.path);
                    let maker = self.workspace.learned.side_files.get(&fact.path).copied();
                    if let Some(maker) =
                        maker.filter(|&maker| !self.workspace.comes_after(maker, id, true))
                    {
                        let mut edges = remembered_edges(self.workspace.journal, index, id);
                        let output = Text::new(index.path(index.outputs(maker)[0]));
                        if !edges.contains(&output) {
                            self.name_missing_edge(id, &fact.path, maker, false);
                            edges.push(output);
                            let edges: Vec<_> = edges.iter().map(Text::as_str).collect();
                            remember_edges(self.workspace.journal, index, id, &edges);
                            is_behind = true;
                        }
                    }
                }
            }
        }
        is_behind
    }
}

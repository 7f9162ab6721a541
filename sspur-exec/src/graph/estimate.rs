//! How long nodes will take and how much memory they will need. Records replace the graph's guesses.

use super::workspace::Workspace;
use crate::engine::longest_paths;
use crate::results::{Cost, peaks};
use rustc_hash::FxHashMap;
use sspur_graph::{Digest, Node, NodeId};

pub(super) fn peak_key(node: &Node) -> Digest {
    let tool = node.command[0].rsplit('/').next().unwrap_or_default();
    peaks::key(tool, node.outputs[0].as_bytes())
}

/// Time per unit of size, as the sums of recorded times and of those nodes' sizes.
#[derive(Clone, Copy, Default)]
struct Rate {
    micros: f64,
    size: f64,
}

/// Pairs of a producer and a needed node that reads from it, sorted.
pub(super) struct Readers(pub Vec<(NodeId, NodeId)>);

impl Readers {
    pub fn of(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let edges = &self.0[self.0.partition_point(|&(producer, _)| producer < id)..];
        edges
            .iter()
            .map_while(move |&(producer, reader)| (producer == id).then_some(reader))
    }
}

pub(super) struct Estimates {
    recorded: Vec<Option<Cost>>,
    pub priorities: Vec<u64>,
}

impl Estimates {
    pub fn new(workspace: &Workspace, readers: &Readers) -> Self {
        let index = workspace.index;
        let mut recorded = vec![None; workspace.needed.len()];
        let (mut overall, mut by_kind) = (Rate::default(), FxHashMap::<&str, Rate>::default());
        for id in workspace.needed_nodes() {
            let Some(saved) = workspace.last_result(id) else {
                continue;
            };
            recorded[id.index()] = Some(saved.kept.result.cost);
            for rate in [
                &mut overall,
                by_kind.entry(&index.node(id).kind).or_default(),
            ] {
                rate.micros += saved.kept.result.cost.micros as f64;
                rate.size += saved.kept.result.cost.size.max(1) as f64;
            }
        }
        let cost = |(node, recorded): (&Node, &Option<Cost>)| {
            let own = recorded.map(|cost| Rate {
                micros: cost.micros as f64,
                size: cost.size.max(1) as f64,
            });
            match own.or(by_kind.get(&*node.kind).copied()).unwrap_or(overall) {
                rate if rate.size > 0.0 => {
                    ((node.size.max(1) as f64 * rate.micros / rate.size) as u64).max(1)
                }
                _ => node.size.max(1),
            }
        };
        let costs: Vec<_> = index.graph.nodes.iter().zip(&recorded).map(cost).collect();
        let mut priorities = vec![0; costs.len()];
        let order = index.order().iter().rev().map(|id| id.index());
        let next = |node: usize| readers.of(NodeId(node as u32)).map(NodeId::index);
        longest_paths(&mut priorities, order, |node| costs[node], next);
        Self {
            recorded,
            priorities,
        }
    }

    /// The memory to reserve for a node whose inputs are known.
    pub fn memory(&self, workspace: &Workspace, id: NodeId) -> u64 {
        let node = workspace.index.node(id);
        let sizes = workspace
            .index
            .inputs(id)
            .iter()
            .filter_map(|file| Some(workspace.files[file.index()].expected?.size));
        let guess = node
            .memory
            .saturating_add(node.memory_per_input_byte.saturating_mul(sizes.sum()));
        match self.recorded[id.index()] {
            // The record is no upper bound for a node that has since grown by more than a quarter.
            Some(Cost {
                peak: Some((least, _)),
                size,
                ..
            }) if node.size > size.saturating_add(size / 4) => guess.max(least),
            Some(Cost {
                peak: Some((least, most)),
                ..
            }) => guess.min(most).max(least),
            Some(_) => guess,
            None => guess.max(peaks::recall(workspace.store, peak_key(node)).unwrap_or(0)),
        }
    }
}

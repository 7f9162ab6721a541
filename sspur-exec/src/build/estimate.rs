//! How long nodes will take and how much memory they will need. Records replace the graph's guesses.

use super::result::{Cost, Memo};
use super::workspace::Workspace;
use crate::peaks;
use rustc_hash::FxHashMap;
use sspur_graph::{Digest, Node, NodeId};

/// For each node, its own cost plus that of the costliest chain of nodes that wait for it.
/// `order` lists nodes after their dependencies.
pub fn longest_paths<D: Iterator<Item = usize>>(
    costs: &[u64],
    order: impl DoubleEndedIterator<Item = usize>,
    dependencies: impl Fn(usize) -> D,
) -> Vec<u64> {
    let mut paths = costs.to_vec();
    for node in order.rev() {
        for dependency in dependencies(node) {
            paths[dependency] =
                paths[dependency].max(costs[dependency].saturating_add(paths[node]));
        }
    }
    paths
}

pub(super) fn peak_key(node: &Node) -> Digest {
    let tool = node.command[0].rsplit('/').next().unwrap_or_default();
    peaks::key(tool, node.outputs[0].as_bytes())
}

/// Recorded microseconds over the sizes that they were recorded for.
#[derive(Clone, Copy, Default)]
struct Rate {
    micros: f64,
    size: f64,
}

pub(super) struct Estimates {
    recorded: Vec<Option<Cost>>,
    pub priorities: Vec<u64>,
}

impl Estimates {
    pub fn new(workspace: &Workspace) -> Self {
        let index = workspace.index;
        let mut recorded = vec![None; workspace.needed.len()];
        let (mut overall, mut by_kind) = (Rate::default(), FxHashMap::<&str, Rate>::default());
        for id in workspace.needed_nodes() {
            let Some(memo) = Memo::load(workspace.journal, index, id) else {
                continue;
            };
            recorded[id.index()] = Some(memo.result.cost);
            for rate in [
                &mut overall,
                by_kind.entry(&index.node(id).kind).or_default(),
            ] {
                rate.micros += memo.result.cost.micros as f64;
                rate.size += memo.result.cost.size.max(1) as f64;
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
        let order = index
            .order()
            .iter()
            .map(|id| id.index())
            .filter(|&node| workspace.needed[node]);
        let priorities = longest_paths(&costs, order, |node| {
            index.dependencies(NodeId(node as u32)).map(NodeId::index)
        });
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
            // A node that has grown by more than a quarter since may need all that the graph says.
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

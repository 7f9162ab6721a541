//! Turns the units of a plan into prove, emit and compile nodes, and joins them by a link node.

mod archive;
mod host;
mod link;
mod unit;

pub(crate) use host::Inputs;

use crate::blueprint::Blueprint;
use crate::tools::{SSPUR, Tools};
use host::Provided;
use rayon::prelude::*;
use sspur_graph::plan::{Plan, Unit};
use sspur_graph::transform::batch::Rule;
use sspur_graph::{Graph, Tool};
use unit::Expanded;

const MEGABYTE: u64 = 1 << 20;
/// Below this much work for each, more compilers at once only add their start-up.
const WORTHWHILE_BATCH: u64 = 256 * 1024;

/// What all the nodes of a build share.
#[derive(Clone)]
pub(crate) struct Nodes<'a> {
    pub blueprint: &'a Blueprint<'a>,
    pub tools: &'a Tools,
    pub own_tool: Tool,
    /// The folder of every file, from the executor's. Keys hold it, so builds all use one name.
    pub folder: &'a str,
}

impl<'a> Nodes<'a> {
    /// The graph that makes the objects of `units`, which are its targets in that order.
    /// It hashes their IR on the current thread pool.
    pub fn objects<'p>(&self, plan: &'p Plan, units: &[&'p Unit]) -> (Graph, Inputs<'p>)
    where
        'a: 'p,
    {
        let mut graph = Graph {
            tools: self.tools.by_name(),
            ..Graph::default()
        };
        graph.tools.insert(SSPUR.into(), self.own_tool.clone());
        let compile = self.compile_template();
        let expanded: Vec<_> = units
            .par_iter()
            .map(|unit| self.expand(plan, unit, &compile))
            .collect();
        let mut inputs = Inputs::new(self.blueprint, plan);
        for Expanded {
            nodes,
            path,
            digest,
            input,
        } in expanded
        {
            graph
                .targets
                .extend(nodes.last().map(|compile| compile.outputs[0].clone()));
            graph.nodes.extend(nodes);
            graph.digests.insert(path.clone(), digest);
            inputs.add(path, Provided::Unit(input));
        }
        (graph, inputs)
    }

    /// Which kinds of node may share a process.
    pub fn batch_rules(&self) -> Vec<Rule<'static>> {
        let mut rules = vec![Rule {
            kind: "prove",
            own_words: 2,
            worthwhile_size: WORTHWHILE_BATCH / 4,
        }];
        if self.tools.compile.batches {
            rules.push(Rule {
                kind: "compile",
                own_words: 1,
                worthwhile_size: WORTHWHILE_BATCH,
            });
        }
        rules
    }
}

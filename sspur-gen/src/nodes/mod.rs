//! Turns the units of a plan into the nodes that make their objects, and joins them by a link node.

mod archive;
mod c_sources;
pub mod generate;
mod host;
mod kind;
mod link;
pub(crate) mod profiling;
mod unit;

pub(crate) use host::Inputs;
pub(crate) use kind::NodeKind;

use crate::plan::Definitions;
use crate::plan::externs::Linkage;
use crate::plan::tools::{SSPUR, Tools};
use crate::session::{Error, Session};
use host::Provided;
use rayon::prelude::*;
use sspur_graph::plan::{Plan, Unit};
use sspur_graph::transform::batch::Rule;
use sspur_graph::{Graph, Tool};
use unit::Expanded;

const MEGABYTE: u64 = 1 << 20;
/// The least work that is worth starting another compiler for.
const WORTHWHILE_BATCH: u64 = 256 * 1024;

/// What all the nodes of a build share.
pub(crate) struct Nodes<'a> {
    pub definitions: &'a Definitions<'a>,
    pub tools: &'a Tools,
    pub own_tool: Tool,
    /// The folder of the nodes' files, relative to where the executor runs. It is part of every
    /// key, so builds share results only if they use the same name.
    pub folder: String,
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
        let compile = self
            .tools
            .c
            .as_ref()
            .map(|c| (c, unit::compile_template(&c.compile)));
        let expanded: Vec<_> = units
            .par_iter()
            .map(|unit| self.expand(plan, unit, compile.as_ref()))
            .collect();
        let mut inputs = Inputs::new(self.definitions);
        for Expanded {
            nodes,
            path,
            digest,
            input,
        } in expanded
        {
            graph
                .targets
                .extend(nodes.last().map(|node| node.outputs[0].clone()));
            graph.nodes.extend(nodes);
            graph.digests.insert(path.clone(), digest);
            inputs.add(path, Provided::Unit(input));
        }
        self.allow_observing(&mut graph);
        (graph, inputs)
    }

    fn allow_observing(&self, graph: &mut Graph) {
        for node in graph.nodes.iter_mut().filter(|node| !node.vouched) {
            node.observe = self.tools.is_unobserved.then_some(false);
        }
    }

    /// Every unit's nodes, and those that link them into a program or a library.
    pub fn graph<'p>(
        &self,
        session: &mut Session,
        plan: &'p Plan,
        name: &str,
        linkage: &Linkage,
    ) -> Result<(Graph, Inputs<'p>), Error>
    where
        'a: 'p,
    {
        // By name, so that the program does not depend on the order in which packages were met.
        let mut units: Vec<_> = plan.units.iter().collect();
        units.sort_by_key(|unit| (&plan.packages[unit.package as usize].name, &unit.name));
        let (mut graph, mut inputs) = session.threads()?.install(|| self.objects(plan, &units));
        self.compile_c_sources(&mut graph, linkage);
        if self.definitions.has_entry() {
            self.link(&mut graph, &mut inputs, plan, name, linkage);
        } else if let Some(library) = &self.definitions.library {
            self.archive(
                &mut graph,
                &mut inputs,
                plan,
                library,
                &mut session.observed,
            )?;
        }
        self.allow_observing(&mut graph);
        Ok((graph, inputs))
    }

    /// Which kinds of node may share a process.
    pub fn batch_rules(&self) -> Vec<Rule<'static>> {
        let mut rules = vec![Rule {
            kind: NodeKind::Prove.name(),
            own_words: 2,
            worthwhile_size: WORTHWHILE_BATCH / 4,
        }];
        if self.tools.c.as_ref().is_some_and(|c| c.compile.batches) {
            rules.push(Rule {
                kind: NodeKind::Compile.name(),
                own_words: 1,
                worthwhile_size: WORTHWHILE_BATCH,
            });
        }
        rules
    }
}

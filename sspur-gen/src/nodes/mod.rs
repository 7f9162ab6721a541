//! Turns the units of a plan into prove, emit and compile nodes, and joins them by a link node.

mod host;
mod link;

pub(crate) use host::Inputs;

use crate::blueprint::Blueprint;
use crate::node_commands::ProofSource;
use crate::tools::{COMPILER, PROVER, Prover, SSPUR, Tools};
use host::{Provided, UnitInput};
use rayon::prelude::*;
use smol_str::format_smolstr;
use sspur_graph::plan::{ItemKind, Plan, Unit};
use sspur_graph::transform::batch::Rule;
use sspur_graph::{Digest, Graph, Node, Text, Tool};
use sspur_native::toolchain::CompileLine;
use std::collections::BTreeMap;

const MEGABYTE: u64 = 1 << 20;
/// Node sizes are in bytes of C, or in what takes as long as compiling so many.
const C_PER_INSTRUCTION: u64 = 30;
const C_PER_UNIT: u64 = 1500;
const C_PER_CHECK: u64 = 50;
/// Below this much work for each, more compilers at once only add their start-up.
const WORTHWHILE_BATCH: u64 = 256 * 1024;
/// Leaves room for an extension in the 255 bytes of a file name.
const LONGEST_NAME: usize = 120;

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
            worthwhile_size: WORTHWHILE_BATCH / 8,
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

    /// A compile node without its files. Cloning its words is cheaper than making them again.
    fn compile_template(&self) -> Node {
        let line = &self.tools.compile;
        Node {
            kind: "compile".into(),
            command: [COMPILER.into()]
                .into_iter()
                .chain(line.prefix[1..].iter().map(Text::from))
                .collect(),
            env: if line.batches {
                BTreeMap::new()
            } else {
                Tools::driver_variables(&line.helpers)
            },
            memory: 100 * MEGABYTE,
            memory_per_input_byte: 320,
            ..Node::default()
        }
    }

    fn expand<'p>(&self, plan: &Plan, unit: &'p Unit, compile: &Node) -> Expanded<'p> {
        let package = &plan.packages[unit.package as usize].name;
        let label = format!("{package}/{}", file_name(&unit.name));
        let path = |extension| format_smolstr!("{}/units/{label}.{extension}", self.folder);
        let (ir, proofs_file, c, object) = (path("ir"), path("proofs"), path("c"), path("o"));
        let copies = plan.copies(unit);
        let parts = || {
            unit.members
                .iter()
                .chain(&copies)
                .map(|&id| self.blueprint.definition(id))
        };
        let size =
            C_PER_UNIT + C_PER_INSTRUCTION * parts().map(|part| u64::from(part.size)).sum::<u64>();
        let checks: u64 = parts().map(|part| u64::from(part.checks)).sum();
        let members: Vec<Text> = unit
            .members
            .iter()
            .map(|&id| self.blueprint.definition(id).name.clone())
            .collect();
        let node = |kind: &'static str, command: Vec<Text>, inputs, output: &Text| Node {
            name: format_smolstr!("{kind}:{label}"),
            kind: Text::new_static(kind),
            command,
            inputs,
            outputs: vec![output.clone()],
            package: package.clone(),
            members: members.clone(),
            ..Node::default()
        };

        let mut nodes = Vec::with_capacity(3);
        let mut emit = node(
            "emit",
            vec![SSPUR.into(), "emit".into(), ir.clone(), c.clone()],
            vec![ir.clone()],
            &c,
        );
        let proofs = match &self.tools.prover {
            Prover::Z3(_) if checks > 0 => {
                let prove = node(
                    "prove",
                    vec![PROVER.into(), ir.clone(), proofs_file.clone()],
                    vec![ir.clone()],
                    &proofs_file,
                );
                nodes.push(Node {
                    size: checks * C_PER_CHECK,
                    memory: 80 * MEGABYTE,
                    ..prove
                });
                emit.command
                    .extend(["--proofs".into(), proofs_file.clone()]);
                emit.inputs.push(proofs_file.clone());
                ProofSource::File(proofs_file.as_str().into())
            }
            Prover::Intervals { .. } if checks > 0 => {
                emit.command.push("--intervals".into());
                ProofSource::Intervals
            }
            _ => ProofSource::None,
        };
        nodes.push(Node {
            size: size / 50,
            memory: 8 * MEGABYTE,
            memory_per_input_byte: 40,
            ..emit
        });
        let is_huge = unit.members.iter().any(|&id| plan[id].huge);
        let level = is_huge.then_some(Text::new_static(CompileLine::UNOPTIMISED));
        let files = self
            .tools
            .compile
            .file_arguments(&c, &object)
            .into_iter()
            .map(Text::from);
        nodes.push(Node {
            size,
            env: compile.env.clone(),
            memory: compile.memory,
            memory_per_input_byte: compile.memory_per_input_byte,
            ..node(
                "compile",
                compile
                    .command
                    .iter()
                    .cloned()
                    .chain(level)
                    .chain(files)
                    .collect(),
                vec![c.clone()],
                &object,
            )
        });

        let digest = Digest::of(&self.blueprint.unit_file(plan, &unit.members, &copies));
        let functions = unit
            .members
            .iter()
            .filter(|&&id| plan[id].kind == ItemKind::Function)
            .count();
        Expanded {
            nodes,
            path: ir,
            digest,
            input: UnitInput {
                unit,
                copies,
                proofs,
                functions,
            },
        }
    }
}

/// The nodes of one unit, and the IR file that they start from.
struct Expanded<'p> {
    nodes: Vec<Node>,
    path: Text,
    digest: Digest,
    input: UnitInput<'p>,
}

fn file_name(unit: &Text) -> Text {
    if unit.len() <= LONGEST_NAME {
        return unit.clone();
    }
    let start = &unit[..unit.floor_char_boundary(LONGEST_NAME)];
    format_smolstr!("{start}-{:.16}", Digest::of(unit.as_bytes()))
}

//! The binary form of version 1, whose fields are told apart by their order alone.

use crate::{Batch, Digest, Text, Tool};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    tools: BTreeMap<Text, Tool>,
    targets: Vec<Text>,
    digests: BTreeMap<Text, Digest>,
}

#[derive(Deserialize)]
struct Node {
    name: Text,
    command: Vec<Text>,
    inputs: Vec<Text>,
    outputs: Vec<Text>,
    env: BTreeMap<Text, Text>,
    depfile: Option<Text>,
    size: u64,
    memory: u64,
    memory_per_input_byte: u64,
    batch: Option<Batch>,
    kind: Text,
    package: Text,
    members: Vec<Text>,
}

impl From<Graph> for crate::Graph {
    fn from(old: Graph) -> Self {
        let node = |old: Node| crate::Node {
            name: old.name,
            command: old.command,
            inputs: old.inputs,
            outputs: old.outputs,
            env: old.env,
            depfile: old.depfile,
            size: old.size,
            memory: old.memory,
            memory_per_input_byte: old.memory_per_input_byte,
            batch: old.batch,
            kind: old.kind,
            package: old.package,
            members: old.members,
            ..crate::Node::default()
        };
        Self {
            nodes: old.nodes.into_iter().map(node).collect(),
            tools: old.tools,
            targets: old.targets,
            digests: old.digests,
        }
    }
}

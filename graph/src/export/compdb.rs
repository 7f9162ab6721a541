//! The JSON compilation database that clang's tools read.

use super::program;
use crate::{Graph, Text};

#[derive(serde::Serialize)]
struct Entry<'a> {
    directory: &'a str,
    file: &'a str,
    arguments: Vec<&'a str>,
    output: &'a str,
}

/// An entry for each node of the given kind, whose first input is taken as its source file.
pub fn compdb(graph: &Graph, kind: &str, directory: &str) -> String {
    let nodes = graph.nodes.iter().filter(|node| node.kind == kind);
    let entries = nodes.filter_map(|node| {
        let arguments = node.command.iter().skip(1).map(Text::as_str);
        Some(Entry {
            directory,
            file: node.inputs.first()?,
            arguments: [program(graph, node)]
                .into_iter()
                .chain(arguments)
                .collect(),
            output: node.outputs.first()?,
        })
    });
    format!("{:#}\n", serde_json::json!(entries.collect::<Vec<_>>()))
}

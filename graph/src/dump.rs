//! Shows a graph to people, as text or as DOT. JSON is [`crate::file::to_json`].

use crate::key::planned_keys;
use crate::{Index, shell_quote};
use std::collections::BTreeSet;

/// A paragraph for each node. `cached` is empty, or says of each node whether the store holds it.
pub fn text(index: &Index, cached: &[bool]) -> String {
    let mut text = String::new();
    for (id, key) in index.node_ids().zip(planned_keys(index)) {
        let node = index.node(id);
        let kind = if node.kind.is_empty() {
            "node"
        } else {
            &node.kind
        };
        let mark = if cached.get(id.index()) == Some(&true) {
            " (cached)"
        } else {
            ""
        };
        text += &format!("{kind} {}{mark}\n", node.name);
        let env = node
            .env
            .iter()
            .map(|(name, value)| format!("{name}={}", shell_quote(value)));
        let amount = |amount: u64| {
            if amount == 0 {
                String::new()
            } else {
                amount.to_string()
            }
        };
        let batch = node
            .batch
            .map(|batch| format!("shares {} words", batch.shared));
        let fields = [
            ("key", format!("{key:.16}")),
            ("package", node.package.to_string()),
            ("members", node.members.join(" ")),
            ("command", node.command_line()),
            ("env", env.collect::<Vec<_>>().join(" ")),
            ("inputs", paths(&node.inputs)),
            ("outputs", paths(&node.outputs)),
            ("depfile", paths(node.depfile.as_slice())),
            ("size", amount(node.size)),
            ("memory", amount(node.memory)),
            ("batch", batch.unwrap_or_default()),
        ];
        for (label, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
            text += &format!("  {label:<8} {value}\n");
        }
    }
    text
}

fn paths(paths: &[crate::Text]) -> String {
    paths
        .iter()
        .map(|path| shell_quote(path))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Graphviz input with an arrow from each producer to its readers; cached nodes are dashed.
pub fn dot(index: &Index, cached: &[bool]) -> String {
    let mut text = String::from("digraph build {\n  rankdir=LR;\n  node [shape=box];\n");
    for id in index.node_ids() {
        let style = if cached.get(id.index()) == Some(&true) {
            ", style=dashed"
        } else {
            ""
        };
        text += &format!(
            "  n{} [label={}{style}];\n",
            id.0,
            dot_string(&index.node(id).name)
        );
        for producer in index.dependencies(id).collect::<BTreeSet<_>>() {
            text += &format!("  n{} -> n{};\n", producer.0, id.0);
        }
    }
    text + "}\n"
}

/// A quoted DOT label that shows `text` as it is. Graphviz expands escapes and HTML entities.
pub fn dot_string(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;");
    format!("\"{}\"", escaped.replace('\n', r"\n"))
}

//! Marks the nodes that may share a process. Each keeps its own key and result.

use crate::{Batch, Graph};

/// Says that the tool of one kind of node accepts several nodes' work in one call.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'a> {
    pub kind: &'a str,
    /// How many words at the end of a command are the node's own.
    pub own_words: usize,
    /// See [`Batch::worthwhile_size`].
    pub worthwhile_size: u64,
}

pub fn batch(mut graph: Graph, rules: &[Rule]) -> Graph {
    for node in &mut graph.nodes {
        let rule = rules.iter().find(|rule| rule.kind == node.kind);
        if let Some(rule) = rule.filter(|rule| rule.own_words < node.command.len()) {
            let shared = node.command.len() - rule.own_words;
            node.batch = Some(Batch {
                shared,
                worthwhile_size: rule.worthwhile_size,
            });
        }
    }
    graph
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Index, Node, key::planned_keys};

    #[test]
    fn marks_only_the_named_kind_and_keeps_keys() {
        let node = |kind: &str| Node {
            name: kind.into(),
            kind: kind.into(),
            command: vec!["tool".into(), "-x".into(), "own".into()],
            outputs: vec![kind.into()],
            ..Node::default()
        };
        let plain = Graph {
            nodes: vec![node("compile"), node("link")],
            ..Graph::default()
        };
        let marked = batch(
            plain.clone(),
            &[Rule {
                kind: "compile",
                own_words: 1,
                worthwhile_size: 9,
            }],
        );
        assert_eq!(
            marked.nodes[0].batch,
            Some(Batch {
                shared: 2,
                worthwhile_size: 9
            })
        );
        assert_eq!(marked.nodes[1].batch, None);
        let keys = |graph| planned_keys(&Index::new(graph).unwrap());
        assert_eq!(keys(&plain), keys(&marked));
    }
}

//! Removes what the store already holds, which leaves the work that a build would do.
//!
//! The executor is given the whole graph and makes the same cut as it goes: it needs a removed
//! node again if a stored result turns out to be damaged.

use crate::Graph;

/// `held` says of each node whether its result is known, as the executor's probe reports it.
pub fn cache(mut graph: Graph, held: &[bool]) -> Graph {
    let mut held = held.iter();
    graph.nodes.retain(|_| held.next() != Some(&true));
    let nodes = &graph.nodes;
    let produced: rustc_hash::FxHashSet<_> = nodes.iter().flat_map(|node| &node.outputs).collect();
    graph.targets.retain(|target| produced.contains(target));
    graph
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Node;

    #[test]
    fn leaves_the_nodes_and_targets_that_are_not_held() {
        let node = |name: &str| Node {
            outputs: vec![name.into()],
            ..Node::default()
        };
        let targets = vec!["a".into(), "b".into()];
        let graph = Graph {
            nodes: vec![node("a"), node("b")],
            targets,
            ..Graph::default()
        };
        let left = cache(graph, &[true, false]);
        assert_eq!(left.nodes, [node("b")]);
        assert_eq!(left.targets, ["b"]);
    }
}

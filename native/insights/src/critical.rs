//! The heaviest chain of dependencies in a graph.

/// The chain with the greatest total weight, first node first, without nodes that weigh nothing.
/// An edge that closes a cycle or points outside the graph is ignored.
pub(crate) fn heaviest_chain(weights: &[u64], dependencies: &[Vec<usize>]) -> Vec<usize> {
    let mut totals: Vec<Option<u64>> = vec![None; weights.len()];
    let mut previous = vec![None; weights.len()];
    let mut entered = vec![false; weights.len()];
    // A chain can be as long as the graph, so this does not recurse.
    let mut pending: Vec<usize> = (0..weights.len()).collect();
    while let Some(&node) = pending.last() {
        let before = dependencies[node]
            .iter()
            .copied()
            .filter(|&other| other < weights.len());
        if !std::mem::replace(&mut entered[node], true) {
            pending.extend(before.filter(|&other| !entered[other]));
            continue;
        }
        pending.pop();
        if totals[node].is_none() {
            let heaviest = before
                .filter_map(|other| Some((totals[other]?, other)))
                .max();
            previous[node] = heaviest.map(|(_, other)| other);
            totals[node] =
                Some(weights[node].saturating_add(heaviest.map_or(0, |(total, _)| total)));
        }
    }
    let last = (0..weights.len()).max_by_key(|&node| totals[node]);
    let mut chain: Vec<_> = std::iter::successors(last, |&node| previous[node])
        .filter(|&node| weights[node] > 0)
        .collect();
    chain.reverse();
    chain
}

#[cfg(test)]
mod tests {
    use super::heaviest_chain;

    #[test]
    fn two_middling_steps_outweigh_one_large_one() {
        let dependencies = [vec![1, 3], vec![2], vec![], vec![4], vec![]];
        assert_eq!(heaviest_chain(&[1, 4, 4, 7, 0], &dependencies), [2, 1, 0]);
        assert_eq!(heaviest_chain(&[1, 4, 4, 9, 0], &dependencies), [3, 0]);
    }

    #[test]
    fn a_chain_may_be_the_whole_graph() {
        let count = 200_000;
        let dependencies: Vec<_> = (0..count)
            .map(|node| (node.max(1) - 1..node).collect())
            .collect();
        assert_eq!(heaviest_chain(&vec![1; count], &dependencies).len(), count);
    }
}

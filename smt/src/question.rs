//! A question for the solver: one goal, and the few facts that bear on it.

use crate::path::Path;
use crate::range::Range;
use crate::term::{Node, Source, Term};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Can the goal be zero while no fact is, and every node is within its range?
///
/// Terms are numbered afresh, so the same question about other variables is equal to this one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Question {
    /// Each refers only to those before it.
    pub nodes: Vec<(Node, Range)>,
    pub facts: Vec<Term>,
    pub goal: Term,
    /// The parameters of the definition's own function, when verifying that one.
    pub parameters: Vec<Term>,
    /// When verifying, whether the goal or the way to it depends on more than those parameters and
    /// their lengths, such as a call. An answer that the goal fails then says little.
    pub(crate) opaque: bool,
}

struct Wording<'a> {
    path: &'a Path,
    nodes: Vec<(Node, Range)>,
    numbers: FxHashMap<Term, Term>,
    opaque: bool,
}

impl<'a> Wording<'a> {
    fn on(path: &'a Path) -> Self {
        Wording {
            path,
            nodes: Vec::new(),
            numbers: FxHashMap::default(),
            opaque: false,
        }
    }

    fn copy(&mut self, term: Term) -> Term {
        if let Some(&number) = self.numbers.get(&term) {
            return number;
        }
        let entry = self.path.terms[term];
        if entry.node == Node::Unknown && self.path.effort.thorough {
            let origin = match entry.source {
                Some(Source::Length(list)) => list,
                _ => term,
            };
            self.opaque |= !self.path.parameters.contains(&origin);
        }
        let node = entry.node.map(|operand| self.copy(operand));
        let number = Term(self.nodes.len() as u32);
        self.nodes.push((node, self.path.range(term)));
        self.numbers.insert(term, number);
        number
    }
}

impl Question {
    /// The question whether the goal holds on the path, unless it is plain that it need not.
    pub(crate) fn about(goal: Term, path: &Path) -> Option<Question> {
        let effort = path.effort;
        let mut wording = Wording::on(path);
        let mut support = path.terms[goal].support;
        let goal = wording.copy(goal);
        let opaque = effort.thorough && (wording.opaque || has_opaque_facts(path));

        let recent = path.facts.iter().rev().take(effort.facts);
        let mut unused: Vec<_> = recent.filter(|f| f.relates).map(|fact| fact.term).collect();
        let mut facts = Vec::new();
        loop {
            let before = facts.len();
            unused.retain(|&fact| {
                let bears = effort.thorough || path.terms[fact].support & support != 0;
                let taken = bears && wording.nodes.len() < effort.question as usize;
                if taken {
                    support |= path.terms[fact].support;
                    facts.push(wording.copy(fact));
                }
                !taken
            });
            if facts.len() == before {
                break;
            }
        }

        let parameters = path.parameters.iter().filter(|_| effort.thorough);
        let parameters = parameters.map(|&term| wording.copy(term)).collect();
        let question = Question {
            nodes: wording.nodes,
            facts,
            goal,
            parameters,
            opaque,
        };
        (effort.thorough || !question.fails_on_a_sample()).then_some(question)
    }
}

/// Whether the path was taken for a reason that the solver is not told exactly.
fn has_opaque_facts(path: &Path) -> bool {
    let mut wording = Wording::on(path);
    path.facts.len() > path.effort.facts
        || path.facts.iter().any(|fact| {
            wording.copy(fact.term);
            wording.opaque
        })
}

//! A question for the solver: one goal, and the few facts that bear on it.

use crate::path::Path;
use crate::range::Range;
use crate::term::{Node, Source, Term};
use rustc_hash::FxHashMap;

/// Can the goal be zero while no fact is, and every node is within its range?
///
/// Terms are numbered afresh, so the same question about other variables is equal to this one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    /// Each refers only to those before it.
    pub nodes: Vec<(Node, Range)>,
    pub facts: Vec<Term>,
    pub goal: Term,
    /// The function's parameters, when verifying.
    pub parameters: Vec<Term>,
    /// Whether the goal depends on something other than parameters and lengths, such as a call.
    pub(crate) opaque: bool,
}

struct Wording<'a> {
    path: &'a Path,
    nodes: Vec<(Node, Range)>,
    numbers: FxHashMap<Term, Term>,
    opaque: bool,
}

impl Wording<'_> {
    fn copy(&mut self, term: Term) -> Term {
        if let Some(&number) = self.numbers.get(&term) {
            return number;
        }
        let entry = self.path.terms[term];
        let plain = matches!(entry.source, Some(Source::Parameter(_) | Source::Length(_)));
        self.opaque |= entry.node == Node::Unknown && !plain;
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
        let mut wording = Wording {
            path,
            nodes: Vec::new(),
            numbers: FxHashMap::default(),
            opaque: false,
        };
        let mut support = path.terms[goal].support;
        let goal = wording.copy(goal);
        let opaque = wording.opaque;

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

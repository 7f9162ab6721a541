//! Terms: what a function's values are, as expressions over unknowns. Equal ones are shared.
//!
//! A term is a mathematical integer. That a sum fits in a word is a fact about a path on which it
//! was computed, and no part of the term. A float is the word of its bits.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sspur_ir::code::Binary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(pub(crate) u32);

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Conditions give 0 or 1, and take any value but 0 as true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Node {
    Const(i64),
    /// A value of which only its range and the facts that mention it say anything.
    Unknown,
    Add(Term, Term),
    Sub(Term, Term),
    Mul(Term, Term),
    /// Rounds toward zero.
    Div(Term, Term),
    /// Has the sign of the dividend.
    Rem(Term, Term),
    Eq(Term, Term),
    Lt(Term, Term),
    Le(Term, Term),
    And(Term, Term),
    Or(Term, Term),
    Not(Term),
    /// Whether the value is in the range of a word.
    Fits(Term),
    If(Term, Term, Term),
}

impl Node {
    /// The same node over other operands.
    pub(crate) fn map(self, mut f: impl FnMut(Term) -> Term) -> Node {
        match self {
            Node::Const(_) | Node::Unknown => self,
            Node::Add(a, b) => Node::Add(f(a), f(b)),
            Node::Sub(a, b) => Node::Sub(f(a), f(b)),
            Node::Mul(a, b) => Node::Mul(f(a), f(b)),
            Node::Div(a, b) => Node::Div(f(a), f(b)),
            Node::Rem(a, b) => Node::Rem(f(a), f(b)),
            Node::Eq(a, b) => Node::Eq(f(a), f(b)),
            Node::Lt(a, b) => Node::Lt(f(a), f(b)),
            Node::Le(a, b) => Node::Le(f(a), f(b)),
            Node::And(a, b) => Node::And(f(a), f(b)),
            Node::Or(a, b) => Node::Or(f(a), f(b)),
            Node::Not(a) => Node::Not(f(a)),
            Node::Fits(a) => Node::Fits(f(a)),
            Node::If(a, b, c) => Node::If(f(a), f(b), f(c)),
        }
    }

    pub(crate) fn is_condition(self) -> bool {
        use Node::{And, Eq, Fits, Le, Lt, Not, Or};
        matches!(
            self,
            Eq(..) | Lt(..) | Le(..) | And(..) | Or(..) | Not(_) | Fits(_)
        )
    }
}

/// Where an unknown comes from, if the same source always gives the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Parameter(u32),
    Global(u32),
    Field(Term, u32),
    Length(Term),
    /// The absolute value of a float.
    Magnitude(Term),
    /// An operation that the solver is not told the meaning of.
    Operation(Binary, Term, Term),
}

/// The unknowns in a term, each as one bit. Two may share a bit, which only makes a slice larger.
pub(crate) type Support = u128;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub node: Node,
    pub source: Option<Source>,
    /// The nodes of the term written out as a tree, which bounds any recursion over it.
    pub size: u32,
    pub support: Support,
}

#[derive(Default)]
pub(crate) struct Terms {
    entries: Vec<Entry>,
    by_node: FxHashMap<Node, Term>,
    by_source: FxHashMap<Source, Term>,
    unknowns: u32,
}

impl Terms {
    pub fn shared(&mut self, node: Node) -> Term {
        if let Some(&term) = self.by_node.get(&node) {
            return term;
        }
        let (mut size, mut support) = (1u32, 0);
        node.map(|operand| {
            size = size.saturating_add(self[operand].size);
            support |= self[operand].support;
            operand
        });
        let term = self.push(Entry {
            node,
            source: None,
            size,
            support,
        });
        self.by_node.insert(node, term);
        term
    }

    pub fn unknown(&mut self, source: Option<Source>) -> Term {
        if let Some(&term) = source.and_then(|source| self.by_source.get(&source)) {
            return term;
        }
        self.unknowns += 1;
        let support = 1 << (self.unknowns % Support::BITS);
        let term = self.push(Entry {
            node: Node::Unknown,
            source,
            size: 1,
            support,
        });
        self.by_source.extend(source.map(|source| (source, term)));
        term
    }

    fn push(&mut self, entry: Entry) -> Term {
        sspur_counters::count!("smt.terms");
        self.entries.push(entry);
        Term(self.entries.len() as u32 - 1)
    }
}

impl std::ops::Index<Term> for Terms {
    type Output = Entry;

    fn index(&self, term: Term) -> &Entry {
        &self.entries[term.index()]
    }
}

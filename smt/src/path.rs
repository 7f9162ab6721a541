//! What is known at one point of a function. Every change can be undone, to try another branch.

use crate::float::Floats;
use crate::range::Range;
use crate::term::{Node, Source, Term, Terms};
use rustc_hash::FxHashMap;
use sspur_ir::code::{Function, Value, Var};

/// Limits that keep the work for each statement constant. Passing one forgets something.
pub(crate) struct Effort {
    /// The size of a variable's term.
    pub term: u32,
    /// The size of a fact, and of a question.
    pub question: u32,
    /// The recent facts that a question may draw on.
    pub facts: usize,
    /// The changes that a break carries to the end of its block.
    pub changes: usize,
    /// The changes that the breaks of a block carry in all, unless they are few.
    pub changes_in_all: usize,
    /// Whether to spare the solver nothing: products of unknowns, remainders, and every fact in reach.
    pub thorough: bool,
}

impl Effort {
    pub const BUILD: Effort = Effort {
        term: 48,
        question: 120,
        facts: 96,
        changes: 384,
        changes_in_all: 512,
        thorough: false,
    };
    pub const VERIFY: Effort = Effort {
        term: 600,
        question: 3000,
        facts: 512,
        changes: 2048,
        changes_in_all: usize::MAX,
        thorough: true,
    };
}

/// The values that a term can have, read as an integer and as a float.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Bounds {
    pub int: Range,
    pub float: Floats,
}

impl Bounds {
    pub fn hull(self, other: Bounds) -> Bounds {
        Bounds {
            int: self.int.hull(other.int),
            float: self.float.hull(other.float),
        }
    }
}

impl From<Range> for Bounds {
    fn from(int: Range) -> Bounds {
        Bounds {
            int,
            float: Floats::ANY,
        }
    }
}

impl From<Floats> for Bounds {
    fn from(float: Floats) -> Bounds {
        Bounds {
            int: Range::WORD,
            float,
        }
    }
}

/// A condition that holds.
#[derive(Clone, Copy)]
pub(crate) struct Fact {
    pub term: Term,
    /// Whether it says more than the bounds of its unknowns already do.
    pub relates: bool,
}

/// What to put back to undo one change.
pub(crate) enum Change {
    Var(Var, Option<Term>),
    Bounds(Term, Bounds),
    Fact,
}

/// A point to come back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub changes: usize,
    pub facts: usize,
}

pub(crate) struct Path {
    pub effort: &'static Effort,
    pub terms: Terms,
    /// Empty in a closure, whose arguments come from code that is not followed.
    pub parameters: Vec<Term>,
    /// `None` for a variable of which nothing is known.
    pub vars: Vec<Option<Term>>,
    pub bounds: Vec<Bounds>,
    pub facts: Vec<Fact>,
    pub changes: Vec<Change>,
    /// The words of objects that this function made.
    pub objects: FxHashMap<Term, Vec<Term>>,
    /// Each variable whose known value was replaced, on any path so far.
    pub overwritten: Vec<Var>,
    /// False where no run can be.
    pub live: bool,
}

impl Path {
    pub fn entering(function: &Function, is_closure: bool, effort: &'static Effort) -> Path {
        let mut path = Path {
            effort,
            terms: Terms::default(),
            parameters: Vec::new(),
            vars: vec![None; function.vars.len()],
            bounds: Vec::new(),
            facts: Vec::new(),
            changes: Vec::new(),
            objects: FxHashMap::default(),
            overwritten: Vec::new(),
            live: true,
        };
        for index in 0..function.params {
            let term = path.unknown(Source::Parameter(index), Range::WORD);
            path.vars[index as usize] = Some(term);
            path.parameters.extend((!is_closure).then_some(term));
        }
        path
    }

    pub fn make(&mut self, node: Node) -> Term {
        let term = self.terms.shared(node);
        self.born(term, || match node {
            Node::Const(value) => Bounds {
                int: Range::exactly(value),
                float: Floats::exactly(f64::from_bits(value as u64)),
            },
            _ if node.is_condition() => Range::BOOL.into(),
            _ => Range::ANY.into(),
        })
    }

    pub fn constant(&mut self, value: i64) -> Term {
        self.make(Node::Const(value))
    }

    /// The unknown from that source. The range must hold on every path.
    pub fn unknown(&mut self, source: Source, range: Range) -> Term {
        let term = self.terms.unknown(Some(source));
        self.born(term, || range.into())
    }

    /// A word that is not known to equal any other.
    pub fn fresh(&mut self, bounds: impl Into<Bounds>) -> Term {
        let term = self.terms.unknown(None);
        self.born(term, || bounds.into())
    }

    fn born(&mut self, term: Term, bounds: impl FnOnce() -> Bounds) -> Term {
        if term.index() == self.bounds.len() {
            self.bounds.push(bounds());
        }
        term
    }

    pub fn range(&self, term: Term) -> Range {
        self.bounds[term.index()].int
    }

    pub fn floats(&self, term: Term) -> Floats {
        self.bounds[term.index()].float
    }

    /// The range of a term that has been computed on this path, and so is a word.
    pub fn words(&self, term: Term) -> Range {
        self.range(term).meet(Range::WORD)
    }

    pub fn read(&mut self, value: Value) -> Term {
        match value {
            Value::Int(int) => self.constant(int),
            Value::Float(bits) => self.constant(bits as i64),
            Value::Global(global) => self.unknown(Source::Global(global.0), Range::WORD),
            Value::Var(var) => match self.vars[var.0 as usize] {
                Some(term) => self
                    .range(term)
                    .single()
                    .map_or(term, |int| self.constant(int)),
                None => self.forget(var),
            },
        }
    }

    /// Gives a variable a value of which nothing is known.
    pub fn forget(&mut self, var: Var) -> Term {
        let term = self.fresh(Range::WORD);
        self.assign(var, term);
        term
    }

    /// Forgets those of the variables that are known, which lists them as overwritten.
    pub fn forget_known(&mut self, mut vars: Vec<Var>) {
        vars.sort_unstable();
        vars.dedup();
        for var in vars {
            if self.vars[var.0 as usize].is_some() {
                self.forget(var);
            }
        }
    }

    pub fn assign(&mut self, var: Var, mut term: Term) {
        if self.terms[term].size > self.effort.term {
            term = self.fresh(self.bounds[term.index()]);
        }
        self.bind(var, Some(term));
    }

    pub fn bind(&mut self, var: Var, term: Option<Term>) {
        let old = std::mem::replace(&mut self.vars[var.0 as usize], term);
        self.overwritten.extend(old.map(|_| var));
        self.changes.push(Change::Var(var, old));
    }

    pub fn narrow(&mut self, term: Term, to: impl Into<Bounds>) {
        let (old, to) = (self.bounds[term.index()], to.into());
        let new = Bounds {
            int: old.int.meet(to.int),
            float: old.float.meet(to.float),
        };
        if new.int.is_empty() {
            self.live = false;
        } else if new != old {
            self.bounds[term.index()] = new;
            self.changes.push(Change::Bounds(term, old));
        }
    }

    pub fn record(&mut self, fact: Fact) {
        if self.terms[fact.term].size <= self.effort.question {
            self.facts.push(fact);
            self.changes.push(Change::Fact);
        }
    }

    /// Marks this point, which is live.
    pub fn mark(&self) -> Mark {
        Mark {
            changes: self.changes.len(),
            facts: self.facts.len(),
        }
    }

    pub fn rewind(&mut self, mark: Mark) {
        for change in self.changes.drain(mark.changes..).rev() {
            match change {
                Change::Var(var, old) => self.vars[var.0 as usize] = old,
                Change::Bounds(term, old) => self.bounds[term.index()] = old,
                Change::Fact => {}
            }
        }
        self.facts.truncate(mark.facts);
        self.live = true;
    }
}

//! Writes a question in Z3's theory of integers.

use sspur_smt::{Node, Question, Range, Term};
use z3::Solver;
use z3::ast::{Bool, Int};

enum Expr {
    Int(Int),
    Bool(Bool),
}

/// Z3's expression for each node of a question.
pub(crate) struct Translation(Vec<Expr>);

impl Translation {
    /// Asserts the ranges, the facts, and that the goal fails.
    pub fn assert(question: &Question, solver: &Solver) -> Translation {
        let mut terms = Translation(Vec::with_capacity(question.nodes.len()));
        for &(node, range) in &question.nodes {
            let expr = terms.translate(node, &question.nodes);
            if !matches!(node, Node::Const(_)) {
                assert_range(&expr, range, solver);
            }
            terms.0.push(expr);
        }
        for &fact in &question.facts {
            solver.assert(terms.bool(fact));
        }
        solver.assert(terms.bool(question.goal).not());
        terms
    }

    pub fn int(&self, term: Term) -> Int {
        match &self.0[term.index()] {
            Expr::Int(int) => int.clone(),
            Expr::Bool(truth) => truth.ite(&Int::from_i64(1), &Int::from_i64(0)),
        }
    }

    fn bool(&self, term: Term) -> Bool {
        match &self.0[term.index()] {
            Expr::Int(int) => int.eq(Int::from_i64(0)).not(),
            Expr::Bool(truth) => truth.clone(),
        }
    }

    fn translate(&self, node: Node, nodes: &[(Node, Range)]) -> Expr {
        let (int, bool) = (|term| self.int(term), |term| self.bool(term));
        let range = |term: Term| nodes[term.index()].1;
        let is_truth = |term: Term| match self.0[term.index()] {
            Expr::Bool(_) => true,
            Expr::Int(_) => matches!(nodes[term.index()].0, Node::Const(0 | 1)),
        };
        match node {
            Node::Const(value) => Expr::Int(Int::from_i64(value)),
            Node::Unknown => Expr::Int(Int::new_const(self.0.len() as u32)),
            Node::Add(a, b) => Expr::Int(int(a) + int(b)),
            Node::Sub(a, b) => Expr::Int(int(a) - int(b)),
            Node::Mul(a, b) => Expr::Int(int(a) * int(b)),
            Node::Div(a, b) => Expr::Int(toward_zero(int(a), range(a), |a| a.div(int(b)))),
            Node::Rem(a, b) => Expr::Int(toward_zero(int(a), range(a), |a| a.modulo(int(b)))),
            Node::Eq(a, b) => Expr::Bool(int(a).eq(int(b))),
            Node::Lt(a, b) => Expr::Bool(int(a).lt(int(b))),
            Node::Le(a, b) => Expr::Bool(int(a).le(int(b))),
            Node::And(a, b) => Expr::Bool(Bool::and(&[bool(a), bool(b)])),
            Node::Or(a, b) => Expr::Bool(Bool::or(&[bool(a), bool(b)])),
            Node::Not(a) => Expr::Bool(bool(a).not()),
            Node::Fits(a) => Expr::Bool(Bool::and(&[int(a).ge(i64::MIN), int(a).le(i64::MAX)])),
            Node::If(condition, a, b) if is_truth(a) && is_truth(b) => {
                Expr::Bool(bool(condition).ite(&bool(a), &bool(b)))
            }
            Node::If(condition, a, b) => Expr::Int(bool(condition).ite(&int(a), &int(b))),
        }
    }
}

/// SMT-LIB's `div` and `mod` keep the remainder from being negative, which agrees with C for a
/// dividend that is not. In C, negating the dividend negates both results.
fn toward_zero(dividend: Int, range: Range, euclidean: impl Fn(&Int) -> Int) -> Int {
    if range.lo >= 0 {
        return euclidean(&dividend);
    }
    let negative = euclidean(&dividend.unary_minus()).unary_minus();
    dividend.ge(0).ite(&euclidean(&dividend), &negative)
}

/// Asserts those ends of the range that are words.
fn assert_range(expr: &Expr, range: Range, solver: &Solver) {
    match expr {
        Expr::Int(int) => {
            if let Ok(lo) = i64::try_from(range.lo) {
                solver.assert(int.ge(lo));
            }
            if let Ok(hi) = i64::try_from(range.hi) {
                solver.assert(int.le(hi));
            }
        }
        Expr::Bool(truth) if !range.contains(0) => solver.assert(truth),
        Expr::Bool(truth) if !range.contains(1) => solver.assert(truth.not()),
        Expr::Bool(_) => {}
    }
}

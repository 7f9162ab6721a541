//! Finds where the objects of one function come from and where they go, whatever the order.

use super::callees::Callees;
use crate::code::{Binary, Call, Global, Op, Stmt, Unary, Value, Var};
use crate::edit;

/// The most words of an object that is kept in variables.
pub(super) const MAX_WORDS: usize = 12;
/// How many times a loop is taken to repeat.
const ROUNDS: u64 = 8;

/// What a statement does with the variables in it.
#[derive(Clone, Copy)]
pub(super) enum Use<'a> {
    /// Assigns a small object, which is no closure.
    Build(Var, &'a [Value]),
    Copy(Var, Value),
    /// Assigns one word of an object.
    Read(Var, Var, u32),
    /// Only tells an object from a variant without fields.
    Test,
    /// Needs each object to stay at one address, because it may be changed through that.
    Pin,
    Escape,
}

impl<'a> Use<'a> {
    pub fn of(stmt: &'a Stmt, globals: &[Global]) -> Self {
        let is_code = |word: &Value| matches!(word.global(globals), Some(Global::Local(_)));
        match stmt {
            Stmt::Let(var, op) => match *op {
                Op::New(ref words) if words.first().is_some_and(is_code) => Use::Pin,
                Op::New(ref words) if words.len() <= MAX_WORDS => Use::Build(*var, words),
                Op::Copy(value) => Use::Copy(*var, value),
                Op::Field(Value::Var(object), word) if (word as usize) < MAX_WORDS => {
                    Use::Read(*var, object, word)
                }
                Op::Load(Value::Var(option), Value::Int(0)) => Use::Read(*var, option, 0),
                Op::Unary(Unary::Not, _)
                | Op::Binary(Binary::Eq | Binary::Ne | Binary::Below, _, Value::Int(_))
                | Op::Binary(Binary::Eq | Binary::Ne, Value::Int(_), _) => Use::Test,
                _ => Use::Escape,
            },
            Stmt::If(..) | Stmt::Switch(..) | Stmt::Check(_) => Use::Test,
            Stmt::Store { .. } => Use::Pin,
            _ => Use::Escape,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// How often the busiest statement that builds an object in it runs, as an estimate.
    pub gain: u64,
    /// How often it must be an object in the heap, by the same estimate.
    pub cost: u64,
    /// The most words of an object that is built in it.
    pub size: u32,
    /// How many words are built in it or read from it.
    pub width: u32,
    /// Whether it must be in the heap for something other than being returned.
    pub escapes: bool,
    pub is_returned: bool,
    pub is_pinned: bool,
    /// Whether it is assigned something whose words are not known.
    pub is_opaque: bool,
    /// Whether it meets a call that was taken to be inlined.
    pub meets_call: bool,
}

pub(super) struct Flow {
    pub vars: Vec<Facts>,
    /// From one variable to another.
    pub copies: Vec<(u32, u32)>,
}

impl Flow {
    /// The flow in `body`, as it would be with every one of `callees` inlined.
    pub fn of(body: &[Stmt], vars: usize, globals: &[Global], callees: &mut Callees) -> Flow {
        let mut search = Search {
            flow: Flow {
                vars: vec![Facts::default(); vars],
                copies: Vec::new(),
            },
            globals,
            callees,
        };
        search.body(body, 1);
        search.flow
    }

    pub fn marks(&self, holds: impl Fn(&Facts) -> bool) -> Vec<bool> {
        self.vars.iter().map(holds).collect()
    }

    fn var(&mut self, var: Var) -> &mut Facts {
        &mut self.vars[var.0 as usize]
    }

    fn note(&mut self, value: Value, change: impl FnOnce(&mut Facts)) {
        if let Value::Var(var) = value {
            change(self.var(var));
        }
    }

    fn escape(&mut self, value: Value, weight: u64) {
        self.note(value, |facts| {
            facts.cost = facts.cost.saturating_add(weight);
            facts.escapes = true;
        });
    }

    fn build(&mut self, var: Var, words: usize, weight: u64) {
        let facts = self.var(var);
        facts.gain = facts.gain.max(weight);
        facts.size = facts.size.max(words as u32);
        facts.width = facts.width.max(facts.size);
    }
}

struct Search<'a, 'u> {
    flow: Flow,
    globals: &'a [Global],
    callees: &'a mut Callees<'u>,
}

impl Search<'_, '_> {
    /// `weight` estimates how often `body` runs in one call.
    fn body(&mut self, body: &[Stmt], weight: u64) {
        // What leads straight out of the function runs once, even inside a loop.
        let mut is_last = matches!(body.last(), Some(Stmt::Return(_)));
        for stmt in body.iter().rev() {
            is_last &= is_straight(stmt);
            let weight = if is_last { weight.min(1) } else { weight };
            self.statement(stmt, weight);
            let inner_weight = match stmt {
                Stmt::Loop(_) => weight.saturating_mul(ROUNDS),
                Stmt::Check(_) => 0,
                _ => weight,
            };
            stmt.bodies()
                .for_each(|inner| self.body(inner, inner_weight));
        }
    }

    fn statement(&mut self, stmt: &Stmt, weight: u64) {
        let flow = &mut self.flow;
        match (Use::of(stmt, self.globals), stmt) {
            (Use::Build(var, words), _) => {
                words.iter().for_each(|word| flow.escape(*word, weight));
                return flow.build(var, words.len(), weight);
            }
            (Use::Copy(to, Value::Var(from)), _) => return flow.copies.push((from.0, to.0)),
            (Use::Copy(_, Value::Int(_)), _) => return,
            (Use::Copy(_, value), _) if value.words(self.globals).is_some() => return,
            (Use::Copy(..) | Use::Test, _) => {}
            (Use::Read(_, object, word), _) => {
                let facts = flow.var(object);
                facts.width = facts.width.max(word + 1);
            }
            (Use::Pin, _) => {
                edit::operands(stmt, |value| flow.note(value, |it| it.is_pinned = true));
            }
            (Use::Escape, Stmt::Return(value)) => flow.note(*value, |facts| {
                facts.cost = facts.cost.saturating_add(weight);
                facts.is_returned = true;
            }),
            (Use::Escape, Stmt::Call(call)) => self.call(call, weight),
            (Use::Escape, _) => edit::operands(stmt, |value| flow.escape(value, weight)),
        }
        if let Some(var) = stmt.assigned() {
            self.flow.var(var).is_opaque = true;
        }
    }

    fn call(&mut self, call: &Call, weight: u64) {
        let flow = &mut self.flow;
        flow.escape(call.target, weight);
        let callee = self.callees.find(call, self.globals);
        for (param, &arg) in call.args.iter().enumerate() {
            match (callee, arg) {
                (Some(callee), Value::Var(var)) if callee.contains(param) => {
                    flow.var(var).meets_call = true;
                    if let Some(result) = call.result.filter(|_| callee.returns(param)) {
                        flow.copies.push((var.0, result.0));
                    }
                }
                _ => flow.escape(arg, weight),
            }
        }
        if let (Some(callee), Some(result)) = (callee, call.result)
            && callee.builds_result
        {
            flow.build(result, 0, weight);
            flow.var(result).meets_call = true;
        }
    }
}

/// Whether control goes on to the next statement, unless the function ends.
fn is_straight(stmt: &Stmt) -> bool {
    let only_assigns = |body: &[Stmt]| body.iter().all(|it| matches!(it, Stmt::Let(..)));
    match stmt {
        Stmt::Check(_) => true,
        _ => stmt.bodies().all(only_assigns),
    }
}

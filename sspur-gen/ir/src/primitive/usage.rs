//! How a function uses each of its variables, by which a generator decides where to keep them.

use super::{Function, Stmt};
use crate::code::{Value, Var};

/// A mention inside a loop weighs this many times one outside it.
const LOOP_WEIGHT: u32 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// A parameter's first value is not counted.
    pub writes: u32,
    pub reads: u32,
    /// The mentions, with more for those in loops.
    pub weight: u32,
    /// The first and last statement at which it may be live, counting from 1. A parameter's first is 0.
    pub first: u32,
    pub last: u32,
    /// Whether a read lies outside the list of statements that first assigns it. If none does, that
    /// assignment has run before every read.
    pub escapes: bool,
}

impl Usage {
    /// Of each variable.
    pub fn of(function: &Function) -> Vec<Usage> {
        let mut survey = Survey {
            usage: vec![Usage::default(); function.vars.len()],
            params: function.params,
            home: vec![None; function.vars.len()],
            is_open: Vec::new(),
            position: 0,
            weight: 1,
            in_loop: None,
        };
        survey.home[..function.params as usize].fill(Some(0));
        survey.body(&function.body);
        survey.usage
    }
}

struct Survey {
    usage: Vec<Usage>,
    params: u32,
    /// For each variable, the number of the list of statements that first assigns it.
    home: Vec<Option<usize>>,
    /// For each list of statements, whether we are inside it.
    is_open: Vec<bool>,
    position: u32,
    weight: u32,
    /// The variables mentioned in the innermost loop that we are in, if any.
    in_loop: Option<Vec<Var>>,
}

impl Survey {
    /// Makes `var` live here.
    fn extend(&mut self, var: Var) -> &mut Usage {
        self.in_loop.iter_mut().for_each(|inside| inside.push(var));
        let usage = &mut self.usage[var.0 as usize];
        if usage.last == 0 && var.0 >= self.params {
            usage.first = self.position;
        }
        usage.last = self.position;
        usage
    }

    fn mention(&mut self, var: Var) -> &mut Usage {
        let weight = self.weight;
        let usage = self.extend(var);
        usage.weight = usage.weight.saturating_add(weight);
        usage
    }

    fn read(&mut self, value: Value) {
        if let Value::Var(var) = value {
            let is_at_home = self.home[var.0 as usize].is_some_and(|list| self.is_open[list]);
            let usage = self.mention(var);
            usage.reads += 1;
            usage.escapes |= !is_at_home;
        }
    }

    fn body(&mut self, body: &[Stmt]) {
        let list = self.is_open.len();
        self.is_open.push(true);
        for stmt in body {
            self.position += 1;
            match stmt {
                Stmt::Let(_, op) => op.operands(|value| self.read(value)),
                _ => stmt.operands(|value| self.read(value)),
            }
            if let Some(var) = stmt.assigned() {
                self.mention(var).writes += 1;
                self.home[var.0 as usize].get_or_insert(list);
            }
            match stmt {
                Stmt::Loop(inner) => self.repeated(inner),
                _ => stmt.bodies().for_each(|inner| self.body(inner)),
            }
        }
        self.is_open[list] = false;
    }

    /// Only loops jump backwards, so a variable that enters a loop is live to its end. Lowering
    /// assigns each variable that a loop carries from round to round before that loop.
    fn repeated(&mut self, body: &[Stmt]) {
        let (start, weight) = (self.position, self.weight);
        let outer = self.in_loop.replace(Vec::new());
        self.weight = weight.saturating_mul(LOOP_WEIGHT);
        self.body(body);
        self.weight = weight;
        let mut inside = std::mem::replace(&mut self.in_loop, outer).unwrap_or_default();
        inside.retain(|var| self.usage[var.0 as usize].first < start);
        inside.sort_unstable();
        inside.dedup();
        for var in inside {
            self.extend(var);
        }
    }
}

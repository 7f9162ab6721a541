//! The functions of a unit that may be inlined, and what each does with objects.

use super::flow::Flow;
use crate::Unit;
use crate::code::{Call, Code, Export, Function, Global, Op, Stmt, walk};
use crate::edit;
use rustc_hash::FxHashMap;

/// The most statements of a callee that is inlined.
const MAX_SIZE: u32 = 120;
/// The most calls between a function and a callee that is looked into.
const MAX_DEPTH: u32 = 5;

#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    /// Its place in the unit.
    pub part: usize,
    pub function: &'a Function,
    /// Whether it may return an object that it made and gave to nothing else.
    pub builds_result: bool,
    /// A bit for each parameter that it at most reads and returns.
    contained: u64,
    /// A bit for each parameter that it may return.
    returned: u64,
}

impl Callee<'_> {
    pub fn contains(&self, param: usize) -> bool {
        param < 64 && self.contained >> param & 1 == 1
    }

    pub fn returns(&self, param: usize) -> bool {
        param < 64 && self.returned >> param & 1 == 1
    }
}

#[derive(Default)]
pub(super) struct Callees<'a> {
    parts: FxHashMap<&'a str, (usize, &'a Code)>,
    known: FxHashMap<usize, Option<Callee<'a>>>,
    depth: u32,
    /// While it is not, no callee is found.
    pub is_open: bool,
}

impl<'a> Callees<'a> {
    pub fn among(unit: &'a Unit) -> Self {
        let parts = unit.parts.iter().enumerate().filter(|_| !unit.keeps_frames);
        Callees {
            parts: parts
                .map(|(part, (_, code))| (code.symbol.as_str(), (part, code)))
                .collect(),
            is_open: true,
            ..Callees::default()
        }
    }

    /// What `call` calls, if that may be inlined.
    pub fn find(&mut self, call: &Call, globals: &[Global]) -> Option<Callee<'a>> {
        let Global::Function { symbol, .. } = call.target.global(globals)? else {
            return None;
        };
        let &(part, code) = self.parts.get(symbol.as_str()).filter(|_| self.is_open)?;
        if let Some(known) = self.known.get(&part) {
            return *known;
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.known.insert(part, None);
        self.depth += 1;
        let callee = self.study(part, code);
        self.depth -= 1;
        self.known.insert(part, callee);
        callee
    }

    fn study(&mut self, part: usize, code: &'a Code) -> Option<Callee<'a>> {
        let function = small_function(code)?;
        let flow = Flow::of(&function.body, function.vars.len(), &code.globals, self);
        let leads_to = |mut marks: Vec<bool>| {
            edit::spread(&mut marks, flow.copies.iter().map(|&(from, to)| (to, from)));
            marks
        };
        let escapes = leads_to(flow.marks(|facts| facts.escapes || facts.is_pinned));
        let returned = leads_to(flow.marks(|facts| facts.is_returned));
        let bits = |holds: &dyn Fn(usize) -> bool| {
            let params = 0..function.params.min(64) as usize;
            params.fold(0, |bits, param| bits | u64::from(holds(param)) << param)
        };
        Some(Callee {
            part,
            function,
            builds_result: (0..flow.vars.len())
                .any(|var| flow.vars[var].gain > 0 && returned[var] && !escapes[var]),
            contained: bits(&|param| !escapes[param]),
            returned: bits(&|param| returned[param]),
        })
    }
}

/// The only function of `code`, if it is short, has no loop, and can stand in for a call.
fn small_function(code: &Code) -> Option<&Function> {
    let (Export::Function(_), [function]) = (&code.export, &code.functions[..]) else {
        return None;
    };
    let mut is_plain = function.overflow.is_none() && edit::size(&function.body) <= MAX_SIZE;
    walk(&function.body, &mut |stmt| {
        is_plain &= !matches!(
            stmt,
            Stmt::Loop(_) | Stmt::Let(_, Op::PendingValue | Op::PendingStatus)
        );
    });
    (is_plain && edit::can_move(code, &function.body)).then_some(function)
}

/// Whether a caller that holds a copy of `code` may be spared the allocation of its result.
pub(crate) fn builds_small_result(code: &Code) -> bool {
    let (mut allocates, mut other_calls) = (false, 0);
    for function in &code.functions {
        walk(&function.body, &mut |stmt| match stmt {
            Stmt::Let(_, Op::New(_)) => allocates = true,
            _ => other_calls += u32::from(code.calls_runtime(stmt)),
        });
    }
    let callee = || Callees::default().study(0, code);
    allocates && other_calls <= 1 && callee().is_some_and(|callee| callee.builds_result)
}

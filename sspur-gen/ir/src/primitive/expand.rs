//! Rewrites a unit's statements in primitive form.

use super::{Code, Comparison, Function, IntOp, Op, Part, Stmt, needed};
use crate::code::{self, Call, Check, CheckId, CheckKind, Global, GlobalId, Kind, Label};
use crate::code::{Returns, Site, Value, Var};
use crate::scalars::Scalars;
use crate::{Proofs, Role, Unit, validate};
use sspur_library::abi::{self, layout};

/// In a function that counts its calls, stands for [`Label::EXIT`], so that the count is restored.
const RESTORE_DEPTH: Label = Label(u32::MAX);

/// `unit` without the checks that `proofs` lists, and with small objects kept in variables. It
/// recurses as deeply as the source nests.
///
/// With debug assertions, as in the tests, it validates what it is given and what it makes.
pub fn expand(unit: &Unit, proofs: &Proofs) -> Vec<Part> {
    let mut scalars = Scalars::new(unit, proofs);
    let parts = unit.parts.iter().enumerate();
    parts
        .filter_map(|(position, (role, code))| {
            debug_assert_eq!(validate(code), Ok(()));
            let mut is_proved = proofs.marks(position, code);
            let improved = scalars.improve(code, &mut is_proved);
            debug_assert_eq!(improved.as_ref().map_or(Ok(()), validate), Ok(()));
            let code = improved.as_ref().unwrap_or(code);
            let exported = code.export.function();
            let is_worth_inlining =
                exported.is_some_and(|id| code.is_worth_inlining(&code.functions[id.0 as usize]));
            // Such a copy was here for `scalars` alone.
            if *role == Role::Copy && !is_worth_inlining {
                return None;
            }
            let code = definition(code, &is_proved);
            debug_assert_eq!(validate(&code), Ok(()));
            Some(Part {
                role: *role,
                is_worth_inlining,
                code,
            })
        })
        .collect()
}

fn definition(code: &code::Code, is_proved: &[bool]) -> Code {
    let mut added = Added::default();
    let origin = abi::sites::origin(&code.symbol);
    let functions = code.functions.iter().map(|source| {
        let expander = Expander {
            code,
            origin,
            source,
            is_proved,
            is_needed: needed::variables(source, is_proved),
            added: &mut added,
            vars: source.vars.clone(),
            depth: None,
            unwinds: false,
            out: Vec::new(),
        };
        expander.function()
    });
    let functions = functions.collect();
    Code {
        symbol: code.symbol.clone(),
        export: code.export.clone(),
        functions,
        globals: code.globals.iter().cloned().chain(added.globals).collect(),
        checks: code.checks + added.checks,
        file: code.file.clone(),
    }
}

/// What expansion adds to a definition.
#[derive(Default)]
struct Added {
    globals: Vec<Global>,
    checks: u32,
}

pub(super) struct Expander<'a> {
    code: &'a code::Code,
    pub origin: u64,
    source: &'a code::Function,
    pub is_proved: &'a [bool],
    is_needed: Vec<bool>,
    added: &'a mut Added,
    vars: Vec<Kind>,
    /// The address of the depth counter and its value on entry, if this function counts.
    depth: Option<(Value, Value)>,
    /// Whether anything breaks to [`RESTORE_DEPTH`].
    unwinds: bool,
    out: Vec<Stmt>,
}

impl Expander<'_> {
    fn function(mut self) -> Function {
        let source = self.source;
        if let Some(message) = source.overflow {
            self.count_call(message);
        }
        let body = self.body(&source.body);
        if self.unwinds {
            self.out.push(Stmt::Block(RESTORE_DEPTH, body));
            self.restore_depth();
            self.out.push(Stmt::Break(Label::EXIT));
        } else if self.out.is_empty() {
            self.out = body;
        } else {
            self.out.extend(body);
        }
        Function {
            params: source.params,
            vars: self.vars,
            names: source.names.clone(),
            returns: source.returns,
            overflow: None,
            body: self.out,
        }
    }

    fn count_call(&mut self, message: Value) {
        let counter = self.word(Op::ThreadLocal(layout::DEPTH_COUNTER.into()));
        let depth = self.word(Op::Load(counter, Value::Int(0)));
        let holds = self.word(Op::Compare(
            Comparison::Lt,
            depth,
            Value::Int(abi::MAX_DEPTH),
        ));
        let trap = Call {
            result: None,
            target: Value::Global(self.runtime("ss_trap", 2, Returns::Never)),
            args: vec![message, Value::Int(0)],
            unwind: None,
            site: Site::NONE.within(self.origin),
        };
        self.out.push(Stmt::Check(Box::new(Check {
            id: CheckId(self.code.checks + self.added.checks),
            kind: CheckKind::Other,
            holds,
            trap: vec![Stmt::Call(Box::new(trap))],
        })));
        self.added.checks += 1;
        let deeper = self.word(Op::Int(IntOp::Add, depth, Value::Int(1)));
        self.store(counter, Value::Int(0), deeper);
        self.depth = Some((counter, depth));
    }

    /// Restoring the count also keeps a call from becoming a jump, so runaway recursion always ends.
    fn restore_depth(&mut self) {
        if let Some((counter, depth)) = self.depth {
            self.store(counter, Value::Int(0), depth);
        }
    }

    fn label(&mut self, label: Label) -> Label {
        if label != Label::EXIT || self.depth.is_none() {
            return label;
        }
        self.unwinds = true;
        RESTORE_DEPTH
    }

    /// A function of the runtime that lowering did not name.
    pub fn runtime(&mut self, symbol: &str, params: usize, returns: Returns) -> GlobalId {
        let global = Global::Runtime {
            symbol: symbol.into(),
            params: params as u32,
            returns,
        };
        let globals = &mut self.added.globals;
        let place = globals.iter().position(|known| *known == global);
        let place = place.unwrap_or_else(|| {
            globals.push(global);
            globals.len() - 1
        });
        GlobalId((self.code.globals.len() + place) as u32)
    }

    pub fn kind(&self, var: Var) -> Kind {
        self.vars[var.0 as usize]
    }

    fn variable(&mut self, kind: Kind) -> Var {
        self.vars.push(kind);
        Var(self.vars.len() as u32 - 1)
    }

    fn compute(&mut self, kind: Kind, op: Op) -> Value {
        let var = self.variable(kind);
        self.out.push(Stmt::Let(var, op));
        Value::Var(var)
    }

    pub fn word(&mut self, op: Op) -> Value {
        self.compute(Kind::Word, op)
    }

    /// The bits of `value`, as `kind`.
    pub fn cast(&mut self, value: Value, kind: Kind) -> Value {
        match (value, kind) {
            (Value::Int(bits), Kind::Float) => Value::Float(bits as u64),
            (Value::Float(bits), Kind::Word) => Value::Int(bits as i64),
            (Value::Global(_), Kind::Float) => self.compute(kind, Op::Reinterpret(value)),
            (Value::Var(var), _) if self.kind(var) != kind => {
                self.compute(kind, Op::Reinterpret(value))
            }
            _ => value,
        }
    }

    pub fn as_word(&mut self, value: Value) -> Value {
        self.cast(value, Kind::Word)
    }

    fn assign(&mut self, var: Var, op: Op) {
        let op = match op.result_kind() {
            Some(kind) if kind != self.kind(var) => Op::Reinterpret(self.compute(kind, op)),
            _ => op,
        };
        self.out.push(Stmt::Let(var, op));
    }

    fn store(&mut self, base: Value, index: Value, value: Value) {
        self.out.push(Stmt::Store { base, index, value });
    }

    fn body(&mut self, body: &[code::Stmt]) -> Vec<Stmt> {
        let outer = std::mem::replace(&mut self.out, Vec::with_capacity(body.len()));
        body.iter().for_each(|stmt| self.statement(stmt));
        std::mem::replace(&mut self.out, outer)
    }

    fn statement(&mut self, stmt: &code::Stmt) {
        let expanded = match stmt {
            code::Stmt::Let(var, op) => {
                if self.is_needed[var.0 as usize] || needed::may_trap(op, self.is_proved) {
                    let op = self.operation(op, self.kind(*var));
                    self.assign(*var, op);
                }
                return;
            }
            code::Stmt::Call(call) => return self.call(call),
            code::Stmt::Assume(_) => return,
            code::Stmt::Check(check) if self.is_proved[check.id.0 as usize] => return,
            code::Stmt::Check(check) => Stmt::Check(Box::new(Check {
                id: check.id,
                kind: check.kind,
                holds: self.as_word(check.holds),
                trap: self.body(&check.trap),
            })),
            code::Stmt::Store { base, index, value } => Stmt::Store {
                base: self.as_word(*base),
                index: self.as_word(*index),
                value: *value,
            },
            code::Stmt::If(condition, then, otherwise) => Stmt::If(
                self.as_word(*condition),
                self.body(then),
                self.body(otherwise),
            ),
            code::Stmt::Switch(key, cases) => Stmt::Switch(
                self.as_word(*key),
                cases
                    .iter()
                    .map(|(keys, case)| (keys.clone(), self.body(case)))
                    .collect(),
            ),
            code::Stmt::Block(label, body) => Stmt::Block(*label, self.body(body)),
            code::Stmt::Loop(body) => Stmt::Loop(self.body(body)),
            code::Stmt::Break(label) => Stmt::Break(self.label(*label)),
            code::Stmt::Return(value) => {
                let value = self.cast(*value, self.source.returns.kind());
                self.restore_depth();
                Stmt::Return(value)
            }
            code::Stmt::Unwind { value, status, to } => Stmt::Unwind {
                value: self.as_word(*value),
                status: self.as_word(*status),
                to: self.label(*to),
            },
            code::Stmt::Unreachable => Stmt::Unreachable,
            code::Stmt::Line(line) => Stmt::Line(*line),
        };
        self.out.push(expanded);
    }

    fn call(&mut self, call: &Call) {
        let callee = self.code.callee(call).expect("only functions are called");
        let mut wanted = call.result.filter(|var| self.is_needed[var.0 as usize]);
        let unit = wanted.take_if(|_| self.code.gives_nothing(call));
        let kind = callee.returns.kind();
        let result = wanted.map(|var| match self.kind(var) == kind {
            true => var,
            false => self.variable(kind),
        });
        let args = call.args.iter().zip(callee.params);
        let expanded = Call {
            result,
            target: self.as_word(call.target),
            args: args.map(|(arg, kind)| self.cast(*arg, kind)).collect(),
            unwind: call.unwind.map(|label| self.label(label)),
            site: call.site.within(self.origin),
        };
        self.out.push(Stmt::Call(Box::new(expanded)));
        if let Some(var) = unit {
            self.assign(var, Op::Copy(Value::Int(0)));
        }
        if let (Some(wanted), Some(result)) = (wanted, result)
            && wanted != result
        {
            self.assign(wanted, Op::Reinterpret(Value::Var(result)));
        }
    }
}

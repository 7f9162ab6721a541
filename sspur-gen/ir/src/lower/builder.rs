//! Appends statements to the function under construction, folding what is constant.

use super::Lowerer;
use crate::code::{Binary, Call, Check, CheckId, CheckKind, Function, FunctionId, Global, Kind};
use crate::code::{Label, Op, Returns, Stmt, Unary, Value, Var};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::Span;

pub(super) const UNIT: Value = Value::Int(0);
pub(super) const ZERO: Value = Value::Int(0);
pub(super) const ONE: Value = Value::Int(1);

pub(super) fn int(n: usize) -> Value {
    Value::Int(n as i64)
}

/// How `return` leaves a function.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Direct,
    /// By way of its exit conditions.
    Through(Var, Label),
    /// It is a closure, and `return` means the named function around it.
    Escape,
}

/// A function under construction.
pub(super) struct Frame {
    pub function: Function,
    labels: u32,
    /// How many statements with control flow it has so far.
    pub branches: u32,
    /// Where errors go. With none, nothing called from here can unwind.
    pub unwind: Option<Label>,
    pub exit: Exit,
    /// Whether some `return` has used [`Exit::Escape`].
    pub escapes: bool,
    /// Whether it calls a function that is not known until it runs.
    pub calls_unknown: bool,
    /// Whether it indexes a list.
    pub reads_elements: bool,
    /// The variables of the frame before that it uses, and its own copy of each.
    pub captures: Vec<(Var, Var)>,
    captured: FxHashMap<Var, Var>,
}

impl Frame {
    pub fn var(&mut self, kind: Kind) -> Var {
        self.function.vars.push(kind);
        Var(self.function.vars.len() as u32 - 1)
    }

    pub fn capture(&mut self, outer: Var) -> Var {
        if let Some(own) = self.captured.get(&outer) {
            return *own;
        }
        let own = self.var(Kind::Word);
        self.captured.insert(outer, own);
        self.captures.push((outer, own));
        own
    }
}

impl Lowerer<'_> {
    pub fn reserve_function(&mut self) -> FunctionId {
        self.functions.push(None);
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// Builds the reserved function `id`, which stands for nothing that the user wrote.
    pub fn build_function(
        &mut self,
        id: FunctionId,
        params: Vec<Kind>,
        returns: Returns,
        build: impl FnOnce(&mut Self, &[Value]),
    ) -> Built {
        self.build_named(id, None, params, returns, build)
    }

    /// Builds the reserved function `id`, whose parameters `build` is given. Backtraces call it `name`.
    pub fn build_named(
        &mut self,
        id: FunctionId,
        name: Option<&str>,
        params: Vec<Kind>,
        returns: Returns,
        build: impl FnOnce(&mut Self, &[Value]),
    ) -> Built {
        let values: Vec<Value> = (0..params.len() as u32)
            .map(|n| Value::Var(Var(n)))
            .collect();
        let function = Function {
            params: params.len() as u32,
            vars: params,
            names: Vec::new(),
            returns,
            overflow: None,
            body: Vec::new(),
        };
        self.frames.push(Frame {
            function,
            labels: Label::EXIT.0,
            branches: 0,
            unwind: (returns == Returns::Status).then_some(Label::EXIT),
            exit: Exit::Direct,
            escapes: false,
            calls_unknown: false,
            reads_elements: false,
            captures: Vec::new(),
            captured: FxHashMap::default(),
        });
        let outer = self.here;
        self.here.owner = None;
        if let Some(name) = name {
            self.name_function(id, outer.owner, name);
        }
        self.mark_line(self.span);
        build(self, &values);
        self.here = outer;
        self.emit(Stmt::Unreachable);
        self.hoist_invariants();
        if self.frame().calls_unknown {
            self.frame().function.overflow = Some(self.overflow_message());
        }
        let mut frame = self.frames.pop().expect("pushed above");
        let environment = Value::Var(Var(0));
        let loads = (sspur_library::abi::layout::FIRST_CAPTURE..)
            .zip(&frame.captures)
            .map(|(word, (_, own))| Stmt::Let(*own, Op::Field(environment, word)));
        frame.function.body.splice(0..0, loads);
        self.functions[id.0 as usize] = Some(frame.function);
        let captures = frame
            .captures
            .iter()
            .map(|(outer, _)| Value::Var(*outer))
            .collect();
        Built {
            code: self.constants.global(Global::Local(id)),
            captures,
            escapes: frame.escapes,
        }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("code is lowered inside a function")
    }

    pub fn var(&mut self, kind: Kind) -> Var {
        self.frame().var(kind)
    }

    /// Appends a statement, unless nothing can reach it.
    pub fn emit(&mut self, stmt: Stmt) {
        let frame = self.frame();
        let body = &mut frame.function.body;
        if matches!(
            body.last(),
            Some(Stmt::Break(_) | Stmt::Return(_) | Stmt::Unwind { .. } | Stmt::Unreachable)
        ) {
            return;
        }
        frame.branches += u32::from(matches!(
            stmt,
            Stmt::If(..) | Stmt::Switch(..) | Stmt::Block(..)
        ));
        body.push(stmt);
    }

    pub fn mark_line(&mut self, span: Span) {
        if !self.scope.in_clause {
            self.span = span;
            if self.world.debug() {
                self.emit(Stmt::Line(self.world.line(span)));
            }
        }
    }

    /// The statements that `build` emits, kept apart from those so far.
    pub fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outer = std::mem::take(&mut self.frame().function.body);
        let result = build(self);
        (
            std::mem::replace(&mut self.frame().function.body, outer),
            result,
        )
    }

    /// Emits a block, whose label `build` is given.
    pub fn block<T>(&mut self, build: impl FnOnce(&mut Self, Label) -> T) -> T {
        self.frame().labels += 1;
        let label = Label(self.frame().labels);
        let (body, result) = self.nested(|this| build(this, label));
        self.emit(Stmt::Block(label, body));
        result
    }

    pub fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match condition {
            ZERO => otherwise(self),
            Value::Int(_) | Value::Global(_) => then(self),
            _ => {
                let stmt = Stmt::If(condition, self.nested(then).0, self.nested(otherwise).0);
                self.emit(stmt);
            }
        }
    }

    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.branch(condition, then, |_| {});
    }

    /// Breaks to `label` if the truth of `condition` is `expected`.
    pub fn break_on(&mut self, condition: Value, expected: bool, label: Label) {
        let leave = |taken: bool| {
            move |this: &mut Self| {
                if taken {
                    this.emit(Stmt::Break(label))
                }
            }
        };
        self.branch(condition, leave(expected), leave(!expected));
    }

    pub fn assign(&mut self, var: Var, value: Value) {
        self.emit(Stmt::Let(var, Op::Copy(value)));
    }

    /// A new variable that starts as `value`.
    pub fn var_with(&mut self, kind: Kind, value: Value) -> Var {
        let var = self.var(kind);
        self.assign(var, value);
        var
    }

    pub fn compute(&mut self, kind: Kind, op: Op) -> Value {
        let var = self.var(kind);
        self.emit(Stmt::Let(var, op));
        Value::Var(var)
    }

    pub fn word(&mut self, op: Op) -> Value {
        self.compute(Kind::Word, op)
    }

    /// What a variable holds now, safe from later assignments.
    pub fn snapshot(&mut self, var: Var) -> Value {
        let kind = self.frame().function.vars[var.0 as usize];
        self.compute(kind, Op::Copy(Value::Var(var)))
    }

    pub fn store(&mut self, base: Value, index: Value, value: Value) {
        self.emit(Stmt::Store { base, index, value });
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        use Binary::{FloatAdd, FloatDiv, FloatMul, FloatSub};
        let kind = if matches!(op, FloatAdd | FloatSub | FloatMul | FloatDiv) {
            Kind::Float
        } else {
            Kind::Word
        };
        fold(op, a, b).unwrap_or_else(|| self.compute(kind, Op::Binary(op, a, b)))
    }

    pub fn not(&mut self, value: Value) -> Value {
        match value {
            Value::Int(n) => Value::Int((n == 0).into()),
            _ => self.word(Op::Unary(Unary::Not, value)),
        }
    }

    /// `Add`, `Sub` or `Mul`, trapping on overflow.
    pub fn checked(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if self.scope.assuming {
            return self.binary(op, a, b);
        }
        fold(op, a, b).unwrap_or_else(|| {
            let (id, site) = (self.next_check(), self.site());
            self.word(Op::Checked(id, op, a, b, site))
        })
    }

    fn next_check(&mut self) -> CheckId {
        self.checks += 1;
        CheckId(self.checks - 1)
    }

    /// Runs `trap` unless `holds`. Returns the obligation, if it is not plainly met.
    pub fn check(
        &mut self,
        kind: CheckKind,
        holds: Value,
        trap: impl FnOnce(&mut Self),
    ) -> Option<CheckId> {
        let plainly_met = matches!(holds, ONE | Value::Global(_)) && !self.world.options.verify;
        if plainly_met || self.scope.assuming {
            return None;
        }
        let id = self.next_check();
        let trap = self.nested(trap).0;
        self.emit(Stmt::Check(Box::new(Check {
            id,
            kind,
            holds,
            trap,
        })));
        Some(id)
    }

    /// An object with these words: static data if they are all constant.
    pub fn object(&mut self, words: Vec<Value>) -> Value {
        if words.iter().all(is_constant) {
            self.constants.global(Global::Words(words))
        } else {
            self.word(Op::New(words))
        }
    }

    /// The address of words that a call is about to read.
    pub fn scratch(&mut self, words: Vec<Value>) -> Value {
        if words.is_empty() {
            ZERO
        } else {
            self.word(Op::Scratch(words))
        }
    }

    pub fn call(&mut self, target: Value, args: Vec<Value>, returns: Returns) -> Value {
        let (kind, unwind) = match returns {
            Returns::Plain(kind) => (kind, None),
            Returns::Status => (Kind::Word, self.frame().unwind),
            Returns::Never => (Kind::Word, None),
        };
        let (result, site) = (self.var(kind), self.site());
        self.emit(Stmt::Call(Box::new(Call {
            result: Some(result),
            target,
            args,
            unwind,
            site,
        })));
        Value::Var(result)
    }

    pub fn runtime_call(
        &mut self,
        symbol: impl Into<SmolStr>,
        args: Vec<Value>,
        returns: Returns,
    ) -> Value {
        let global = Global::Runtime {
            symbol: symbol.into(),
            params: args.len() as u32,
            returns,
        };
        let target = self.constants.global(global);
        self.call(target, args, returns)
    }

    /// Calls a function of the runtime that cannot unwind.
    pub fn runtime(&mut self, symbol: &str, args: &[Value]) -> Value {
        self.runtime_call(symbol, args.to_vec(), Returns::Plain(Kind::Word))
    }

    /// Calls a function of the runtime that never returns.
    pub fn runtime_trap(&mut self, symbol: &str, args: &[Value]) {
        self.runtime_call(symbol, args.to_vec(), Returns::Never);
        self.emit(Stmt::Unreachable);
    }

    /// Starts unwinding, to wherever errors go from here.
    pub fn unwind(&mut self, value: Value, status: Value) {
        let stmt = self
            .frame()
            .unwind
            .map_or(Stmt::Unreachable, |to| Stmt::Unwind { value, status, to });
        self.emit(stmt);
    }
}

/// A finished function, as the frame around it sees it.
pub(super) struct Built {
    pub code: Value,
    pub captures: Vec<Value>,
    pub escapes: bool,
}

pub(super) fn is_constant(value: &Value) -> bool {
    !matches!(value, Value::Var(_))
}

fn fold(op: Binary, a: Value, b: Value) -> Option<Value> {
    let (a, b) = match (op, a, b) {
        (_, Value::Int(a), Value::Int(b)) => (a, b),
        (Binary::And, ONE, other) | (Binary::And, other, ONE) => return Some(other),
        (Binary::Or, ONE, _) | (Binary::Or, _, ONE) => return Some(ONE),
        _ => return None,
    };
    Some(Value::Int(match op {
        Binary::Add => a.checked_add(b)?,
        Binary::Sub => a.checked_sub(b)?,
        Binary::Mul => a.checked_mul(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
        _ => return None,
    }))
}

//! Builds IR by hand.

use sspur_ir::code::Site;
use sspur_ir::code::*;
use sspur_ir::{Role, Unit};

/// The one global: a function that may unwind.
pub const CALLEE: Value = Value::Global(GlobalId(0));

pub struct Builder {
    params: u32,
    vars: u32,
    checks: u32,
    labels: u32,
    body: Vec<Stmt>,
}

pub fn int(value: i64) -> Value {
    Value::Int(value)
}

pub fn float(value: f64) -> Value {
    Value::Float(value.to_bits())
}

/// A function of `N` words.
pub fn function<const N: usize>(write: impl FnOnce(&mut Builder, [Value; N])) -> Code {
    let params = N as u32;
    let mut b = Builder {
        params,
        vars: params,
        checks: 0,
        labels: 0,
        body: Vec::new(),
    };
    write(
        &mut b,
        std::array::from_fn(|index| Value::Var(Var(index as u32))),
    );
    b.push(Stmt::Return(int(0)));
    let function = Function {
        params: b.params,
        vars: vec![Kind::Word; b.vars as usize],
        names: Vec::new(),
        returns: Returns::Status,
        overflow: None,
        body: b.body,
    };
    Code {
        symbol: "f".into(),
        export: Export::Function(FunctionId(0)),
        functions: vec![function],
        globals: vec![Global::Runtime {
            symbol: "g".into(),
            params: 0,
            returns: Returns::Status,
        }],
        checks: b.checks,
        file: None,
    }
}

pub fn unit(code: Code) -> Unit {
    Unit {
        parts: vec![(Role::Member, code)],
        keeps_frames: false,
    }
}

impl Builder {
    pub fn push(&mut self, stmt: Stmt) {
        self.body.push(stmt);
    }

    pub fn unassigned(&mut self) -> Value {
        self.vars += 1;
        Value::Var(Var(self.vars - 1))
    }

    pub fn value(&mut self, op: Op) -> Value {
        self.push(Stmt::Let(Var(self.vars), op));
        self.unassigned()
    }

    pub fn set(&mut self, target: Value, value: Value) {
        let Value::Var(var) = target else {
            panic!("{target:?} is not a variable")
        };
        self.push(Stmt::Let(var, Op::Copy(value)));
    }

    pub fn op(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op, a, b))
    }

    pub fn checked(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.checks += 1;
        self.value(Op::Checked(CheckId(self.checks - 1), op, a, b, Site::NONE))
    }

    pub fn check_kind(&mut self, kind: CheckKind, holds: Value) {
        let id = CheckId(self.checks);
        self.checks += 1;
        self.push(Stmt::Check(Box::new(Check {
            id,
            kind,
            holds,
            trap: vec![Stmt::Unreachable],
        })));
    }

    pub fn check(&mut self, op: Binary, a: Value, b: Value) {
        let holds = self.op(op, a, b);
        self.check_kind(CheckKind::Contract, holds);
    }

    pub fn assume(&mut self, op: Binary, a: Value, b: Value) {
        let holds = self.op(op, a, b);
        self.push(Stmt::Assume(holds));
    }

    pub fn call(&mut self, result: Option<Var>, unwind: Option<Label>) {
        self.push(Stmt::Call(Box::new(Call {
            result,
            target: CALLEE,
            args: Vec::new(),
            unwind,
            site: Site::NONE,
        })));
    }

    pub fn nested(&mut self, write: impl FnOnce(&mut Builder)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.body);
        write(self);
        std::mem::replace(&mut self.body, outer)
    }

    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Builder)) {
        let then = self.nested(write);
        self.push(Stmt::If(condition, then, Vec::new()));
    }

    pub fn block(&mut self, write: impl FnOnce(&mut Builder, Label)) {
        self.labels += 1;
        let label = Label(self.labels);
        let body = self.nested(|b| write(b, label));
        self.push(Stmt::Block(label, body));
    }

    /// A loop that goes on while `index < end`.
    pub fn until(&mut self, index: Value, end: Value, write: impl FnOnce(&mut Builder)) {
        self.block(|b, done| {
            let body = b.nested(|b| {
                let more = b.op(Binary::Lt, index, end);
                b.push(Stmt::If(more, Vec::new(), vec![Stmt::Break(done)]));
                write(b);
            });
            b.push(Stmt::Loop(body));
        });
    }
}

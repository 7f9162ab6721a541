//! What the passes that rewrite a definition share: visiting code, and adding to it.

mod globals;
mod splice;

pub(crate) use globals::{Globals, can_move};

use crate::code::{Binary, Call, CheckId, Function, Global, Kind, Label, Op, Returns, Stmt};
use crate::code::{Code, Site, Value, Var, walk};

/// Adds variables, labels, checks and globals to one definition, a function at a time.
pub(crate) struct Editor {
    pub globals: Globals,
    pub checks: u32,
    /// Those of the open function.
    pub vars: Vec<Kind>,
    /// The highest label of the open function.
    label: u32,
    /// The statements so far of the innermost list.
    pub out: Vec<Stmt>,
    /// That of the call which is being replaced.
    pub site: Site,
}

impl Editor {
    pub fn new(code: &Code) -> Editor {
        Editor {
            globals: Globals::new(code.globals.clone()),
            checks: code.checks,
            vars: Vec::new(),
            label: 0,
            out: Vec::new(),
            site: Site::NONE,
        }
    }

    /// Takes the variables and the body out of `function`, until [`Editor::close`].
    pub fn open(&mut self, function: &mut Function) -> Vec<Stmt> {
        self.vars = std::mem::take(&mut function.vars);
        self.label = highest_label(&function.body);
        std::mem::take(&mut function.body)
    }

    pub fn close(&mut self, function: &mut Function, body: Vec<Stmt>) {
        function.vars = std::mem::take(&mut self.vars);
        function.body = body;
    }

    pub fn var(&mut self, kind: Kind) -> Var {
        self.vars.push(kind);
        Var(self.vars.len() as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.label += 1;
        Label(self.label)
    }

    pub fn check(&mut self) -> CheckId {
        self.checks += 1;
        CheckId(self.checks - 1)
    }

    pub fn assign(&mut self, var: Var, value: Value) {
        self.out.push(Stmt::Let(var, Op::Copy(value)));
    }

    pub fn compute(&mut self, kind: Kind, op: Op) -> Value {
        let var = self.var(kind);
        self.out.push(Stmt::Let(var, op));
        Value::Var(var)
    }

    /// An operation that gives a word.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.compute(Kind::Word, Op::Binary(op, a, b))
    }

    /// Calls a function of the runtime that cannot unwind.
    pub fn runtime(&mut self, symbol: &str, args: &[Value], returns: Returns) -> Value {
        let target = self.globals.add(Global::Runtime {
            symbol: symbol.into(),
            params: args.len() as u32,
            returns,
        });
        let result = self.var(Kind::Word);
        self.out.push(Stmt::Call(Box::new(Call {
            result: Some(result),
            target,
            args: args.to_vec(),
            unwind: None,
            site: self.site,
        })));
        Value::Var(result)
    }

    /// The statements that `build` emits, kept apart from those so far.
    pub fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.out);
        build(self);
        std::mem::replace(&mut self.out, outer)
    }

    /// Replaces each statement, inner ones first, by what `rewrite` emits for it.
    pub fn rewrite(
        &mut self,
        body: Vec<Stmt>,
        rewrite: &mut impl FnMut(&mut Self, Stmt),
    ) -> Vec<Stmt> {
        self.nested(|this| {
            this.out.reserve(body.len());
            for mut stmt in body {
                bodies_mut(&mut stmt, |inner| {
                    *inner = this.rewrite(std::mem::take(inner), rewrite);
                });
                rewrite(this, stmt);
            }
        })
    }
}

fn highest_label(body: &[Stmt]) -> u32 {
    let mut highest = Label::EXIT.0;
    walk(body, &mut |stmt| {
        if let Stmt::Block(label, _) = stmt {
            highest = highest.max(label.0);
        }
    });
    highest
}

/// How many statements there are, inner ones included.
pub(crate) fn size(body: &[Stmt]) -> u32 {
    let mut size = 0;
    walk(body, &mut |stmt| {
        size += u32::from(!matches!(stmt, Stmt::Assume(_) | Stmt::Line(_)));
    });
    size
}

/// Calls `visit` on each statement list directly inside `stmt`.
pub(crate) fn bodies_mut(stmt: &mut Stmt, mut visit: impl FnMut(&mut Vec<Stmt>)) {
    match stmt {
        Stmt::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(visit),
        Stmt::Switch(_, cases) => cases.iter_mut().for_each(|(_, case)| visit(case)),
        Stmt::Block(_, body) | Stmt::Loop(body) => visit(body),
        Stmt::Check(check) => visit(&mut check.trap),
        _ => {}
    }
}

/// Calls `visit` on each statement, outer ones first.
pub(crate) fn walk_mut(body: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in body {
        visit(stmt);
        bodies_mut(stmt, |inner| walk_mut(inner, visit));
    }
}

/// Calls `visit` on each value that `stmt` itself mentions, but for the variable that it assigns.
pub(crate) fn values_mut(stmt: &mut Stmt, mut visit: impl FnMut(&mut Value)) {
    match stmt {
        Stmt::Let(_, op) => match op {
            Op::Copy(a) | Op::Unary(_, a) | Op::Field(a, _) | Op::Length(a) => visit(a),
            Op::Binary(_, a, b)
            | Op::Checked(_, _, a, b, _)
            | Op::Load(a, b)
            | Op::Element(a, b)
            | Op::Byte(a, b) => [a, b].into_iter().for_each(visit),
            Op::Select(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Op::New(words) | Op::Scratch(words) => words.iter_mut().for_each(visit),
            Op::Slot | Op::PendingValue | Op::PendingStatus => {}
        },
        Stmt::Store { base, index, value } => [base, index, value].into_iter().for_each(visit),
        Stmt::Call(call) => {
            visit(&mut call.target);
            call.args.iter_mut().for_each(visit);
        }
        Stmt::If(value, ..) | Stmt::Switch(value, _) => visit(value),
        Stmt::Return(value) | Stmt::Assume(value) => visit(value),
        Stmt::Unwind { value, status, .. } => [value, status].into_iter().for_each(visit),
        Stmt::Check(check) => visit(&mut check.holds),
        Stmt::Block(..) | Stmt::Loop(_) | Stmt::Break(_) | Stmt::Unreachable | Stmt::Line(_) => {}
    }
}

/// Calls `visit` on each value that `stmt` itself reads when it runs.
pub(crate) fn operands(stmt: &Stmt, visit: impl FnMut(Value)) {
    match stmt {
        Stmt::Let(_, op) => op.operands(visit),
        _ => stmt.operands(visit),
    }
}

/// Marks everything that a path of `edges` leads to from something marked.
pub(crate) fn spread(marks: &mut [bool], edges: impl Iterator<Item = (u32, u32)>) {
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable();
    let mut pending: Vec<_> = edges.iter().filter(|it| marks[it.0 as usize]).collect();
    while let Some(&(_, to)) = pending.pop() {
        if !std::mem::replace(&mut marks[to as usize], true) {
            let onward = &edges[edges.partition_point(|it| it.0 < to)..];
            pending.extend(onward.iter().take_while(|it| it.0 == to));
        }
    }
}

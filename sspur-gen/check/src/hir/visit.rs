//! Visits every type, local and span of a typed tree, in order to change them.

use crate::hir::interface::Signature;
use crate::hir::{
    Arm, Body, Callee, Expr, ExprKind, LocalFunction, LocalId, Pattern, PatternKind, Statement,
    Step, Update,
};
use crate::types::Ty;
use sspur_syntax::Span;

pub(crate) trait Visitor {
    fn ty(&mut self, _ty: &mut Ty, _span: Span) {}

    fn local(&mut self, _local: &mut LocalId) {}

    fn span(&mut self, _span: &mut Span) {}

    /// A clause of a local function, which numbers its locals for itself.
    fn clause(&mut self, body: &mut Body) {
        self.body(body);
    }

    fn body(&mut self, body: &mut Body) {
        self.expr(&mut body.expr);
        for local in &mut body.locals {
            self.ty(&mut local.ty, body.expr.span);
        }
    }

    fn exprs(&mut self, exprs: &mut [Expr]) {
        exprs.iter_mut().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &mut Expr) {
        let span = expr.span;
        match &mut expr.kind {
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Unit
            | ExprKind::Str(_)
            | ExprKind::Hole => {}
            ExprKind::Local(local) => self.local(local),
            ExprKind::Text(parts)
            | ExprKind::Tuple(parts)
            | ExprKind::List(parts)
            | ExprKind::Par(parts) => self.exprs(parts),
            ExprKind::Construct { fields, .. } => {
                fields.iter_mut().for_each(|(_, value)| self.expr(value))
            }
            ExprKind::Field(inner, _)
            | ExprKind::Negate(inner)
            | ExprKind::Not(inner)
            | ExprKind::Return(inner)
            | ExprKind::Raise(inner)
            | ExprKind::Resume(inner) => self.expr(inner),
            ExprKind::Index(a, b)
            | ExprKind::Range(a, b)
            | ExprKind::Binary(_, a, b)
            | ExprKind::While(a, b) => {
                self.expr(a);
                self.expr(b);
            }
            ExprKind::Is(subject, pattern) => {
                self.expr(subject);
                self.pattern(pattern);
            }
            ExprKind::With(base, updates) => {
                self.expr(base);
                updates.iter_mut().for_each(|update| self.update(update));
            }
            ExprKind::Call(call) => {
                self.exprs(&mut call.args);
                self.callee(&mut call.callee, span);
            }
            ExprKind::Callable(callee) => self.callee(callee, span),
            ExprKind::Apply(function, args) => {
                self.expr(function);
                self.exprs(args);
            }
            ExprKind::Lambda { params, body } => {
                params.iter_mut().for_each(|param| self.local(param));
                self.expr(body);
            }
            ExprKind::If(condition, then, otherwise) => {
                self.expr(condition);
                self.expr(then);
                otherwise.iter_mut().for_each(|branch| self.expr(branch));
            }
            ExprKind::Match(subject, arms) => {
                self.expr(subject);
                self.arms(arms);
            }
            ExprKind::Rule(rows) => {
                for row in rows {
                    self.exprs(&mut row.cells);
                    self.expr(&mut row.result);
                }
            }
            ExprKind::Block(statements) => statements
                .iter_mut()
                .for_each(|statement| self.statement(statement)),
            ExprKind::Assign(local, update) => {
                self.local(local);
                self.update(update);
            }
            ExprKind::For(each) => {
                self.expr(&mut each.source);
                self.pattern(&mut each.pattern);
                self.expr(&mut each.body);
            }
            ExprKind::Catch { body, error, arms } => {
                self.expr(body);
                error.iter_mut().for_each(|ty| self.ty(ty, span));
                self.arms(arms);
            }
            ExprKind::Handle(handler) => {
                self.expr(&mut handler.body);
                for arm in &mut handler.arms {
                    arm.operation
                        .types
                        .iter_mut()
                        .for_each(|ty| self.ty(ty, span));
                    arm.params.iter_mut().for_each(|param| self.pattern(param));
                    self.expr(&mut arm.body);
                }
                if let Some((pattern, body)) = &mut handler.on_return {
                    self.pattern(pattern);
                    self.expr(body);
                }
            }
        }
        self.ty(&mut expr.ty, span);
        self.span(&mut expr.span);
    }

    fn callee(&mut self, callee: &mut Callee, span: Span) {
        let types = match callee {
            Callee::Function { types, .. }
            | Callee::Method { types, .. }
            | Callee::Builtin { types, .. } => types,
            Callee::Operation(operation) => &mut operation.types,
        };
        types.iter_mut().for_each(|ty| self.ty(ty, span));
    }

    fn update(&mut self, update: &mut Update) {
        for step in &mut update.path {
            if let Step::Index(index) = step {
                self.expr(index);
            }
        }
        self.expr(&mut update.value);
    }

    fn arms(&mut self, arms: &mut [Arm]) {
        for arm in arms {
            self.pattern(&mut arm.pattern);
            arm.guard.iter_mut().for_each(|guard| self.expr(guard));
            self.expr(&mut arm.body);
        }
    }

    fn statement(&mut self, statement: &mut Statement) {
        match statement {
            Statement::Expr(expr) => self.expr(expr),
            Statement::Let {
                pattern,
                value,
                otherwise,
            } => {
                self.expr(value);
                self.pattern(pattern);
                otherwise.iter_mut().for_each(|branch| self.expr(branch));
            }
            Statement::Function(function) => {
                let LocalFunction {
                    local,
                    params,
                    signature,
                    clause_captures,
                    body,
                } = &mut **function;
                std::iter::once(local)
                    .chain(params)
                    .chain(clause_captures)
                    .for_each(|local| self.local(local));
                clauses(signature).for_each(|clause| self.clause(clause));
                self.expr(body);
            }
        }
    }

    fn pattern(&mut self, pattern: &mut Pattern) {
        match &mut pattern.kind {
            PatternKind::Wildcard
            | PatternKind::Int(_)
            | PatternKind::Bool(_)
            | PatternKind::Str(_) => {}
            PatternKind::Bind(local) => self.local(local),
            PatternKind::Tuple(parts) | PatternKind::Or(parts) => {
                parts.iter_mut().for_each(|part| self.pattern(part))
            }
            PatternKind::Construct { fields, .. } => {
                fields.iter_mut().for_each(|(_, field)| self.pattern(field))
            }
            PatternKind::List {
                before,
                rest,
                after,
            } => {
                before
                    .iter_mut()
                    .chain(rest.as_deref_mut())
                    .chain(after)
                    .for_each(|part| self.pattern(part));
            }
        }
        self.ty(&mut pattern.ty, pattern.span);
        self.span(&mut pattern.span);
    }
}

/// The bodies of all the clauses of a signature.
fn clauses(signature: &mut Signature) -> impl Iterator<Item = &mut Body> {
    let on_params = signature
        .params
        .iter_mut()
        .filter_map(|param| param.clause.as_mut());
    on_params
        .chain(&mut signature.pre)
        .chain(&mut signature.post)
        .map(|clause| &mut clause.body)
}

//! Lowers an expression, by sending each form to the code for it.

use super::Lowerer;
use super::builder::UNIT;
use super::template::Template;
use super::world::kind;
use crate::code::{Stmt, Value, Var};
use sspur_check::hir::{Expr, ExprKind, LocalId};
use sspur_check::ty::Ty;

/// What becomes of an expression's value.
#[derive(Clone, Copy)]
pub(super) enum Dest {
    Discard,
    Var(Var),
    /// It is assigned to a variable that may be updated in place.
    Update(LocalId),
    /// It goes, with its states, to the variables of this number in `ownership/moves.rs`.
    Owned(usize),
    /// It is the current function's result.
    Return,
    /// It is a test's result, and the variable gets the verdict that `explain.rs` describes.
    Verdict(Var),
}

impl<'a> Lowerer<'a> {
    pub fn put(&mut self, expr: &'a Expr, dest: Dest) {
        self.mark_line(expr.span);
        self.at(expr, |this| this.put_here(expr, dest));
    }

    fn put_here(&mut self, expr: &'a Expr, dest: Dest) {
        match (&expr.kind, dest) {
            (ExprKind::If(..), _) => self.if_chain(expr, dest),
            (ExprKind::Match(subject, arms), _) => self.match_arms(subject, arms, dest),
            (ExprKind::Rule(rows), _) => self.rule(rows, dest),
            (ExprKind::Block(statements), _) => self.statements(statements, dest),
            (ExprKind::Catch { body, error, arms }, _) => {
                self.catch(body, error.as_ref(), arms, dest)
            }
            (_, Dest::Update(local)) => {
                let owned = self.take(expr);
                self.write(local, owned);
            }
            (_, Dest::Owned(join)) => {
                let owned = self.take(expr);
                self.join(join, owned);
            }
            (_, Dest::Return) => {
                let value = self.result_value(expr);
                self.deliver(value, dest);
            }
            (_, Dest::Verdict(verdict)) => self.explain(expr, verdict),
            _ => {
                let value = self.value(expr);
                self.deliver(value, dest);
            }
        }
    }

    pub fn deliver(&mut self, value: Value, dest: Dest) {
        match dest {
            Dest::Discard => {}
            Dest::Var(var) => self.assign(var, value),
            Dest::Update(local) => self.write(local, value.into()),
            Dest::Owned(join) => self.join(join, value.into()),
            Dest::Return => self.emit(Stmt::Return(value)),
            Dest::Verdict(verdict) => self.unexplained(value, verdict),
        }
    }

    pub fn values(&mut self, exprs: &'a [Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// The value of `expr`. It stays the same whatever is assigned later.
    pub fn value(&mut self, expr: &'a Expr) -> Value {
        self.at(expr, |this| this.value_here(expr))
    }

    fn value_here(&mut self, expr: &'a Expr) -> Value {
        sspur_counters::count!("lower.expressions");
        let known = self.scope.already(expr).or_else(|| self.fetched(expr));
        if let Some(value) = known.or_else(|| self.site_value(expr)) {
            return value;
        }
        match &expr.kind {
            ExprKind::Int(n) => Value::Int(*n),
            ExprKind::Float(x) => Value::Float(x.to_bits()),
            ExprKind::Bool(truth) => Value::Int((*truth).into()),
            ExprKind::Unit => UNIT,
            ExprKind::Str(text) => self.constants.string(text),
            ExprKind::Text(parts) => self.text(&parts.iter().collect::<Vec<_>>()),
            ExprKind::Local(local) => self.read(*local),
            ExprKind::Tuple(parts) => {
                let parts = self.values(parts);
                self.object(parts)
            }
            ExprKind::List(elements) => self.list(elements),
            ExprKind::Construct { variant, fields } => self.construct(&expr.ty, *variant, fields),
            ExprKind::Field(..) => self.field_value(expr),
            ExprKind::Index(list, index) => {
                let (list, index) = (self.borrow(list, [&**index], &expr.ty), self.value(index));
                self.index(list, index, &expr.ty)
            }
            ExprKind::Range(from, to) => {
                let bounds = [self.value(from), self.value(to)];
                self.runtime("ss_range", &bounds)
            }
            ExprKind::Binary(op, left, right) => self.operator(expr, *op, left, right),
            ExprKind::Negate(operand) => {
                let value = self.value(operand);
                self.negate(&operand.ty, value)
            }
            ExprKind::Not(operand) => {
                let value = self.value(operand);
                self.not(value)
            }
            ExprKind::Is(..) => self.truth(expr),
            ExprKind::With(base, updates) => {
                let value = self.value(base);
                updates
                    .iter()
                    .fold(value, |value, update| self.with(value, &base.ty, update))
            }
            ExprKind::Call(call) => self.call_expr(expr, call),
            ExprKind::Callable(callee) => self.callable(callee, &expr.ty),
            ExprKind::Apply(function, args) => self.apply_expr(function, args),
            ExprKind::Lambda { params, body } => self.lambda(params, body),
            ExprKind::Handle(handler) => self.handle(handler),
            ExprKind::Par(tasks) => self.par(tasks),
            ExprKind::If(..)
            | ExprKind::Match(..)
            | ExprKind::Rule(_)
            | ExprKind::Block(_)
            | ExprKind::Catch { .. } => {
                if expr.ty == Ty::Unit {
                    self.put(expr, Dest::Discard);
                    return UNIT;
                }
                let result = self.var(kind(&expr.ty));
                self.put(expr, Dest::Var(result));
                Value::Var(result)
            }
            _ => {
                self.effect(expr);
                UNIT
            }
        }
    }

    /// The forms that give `()`, or do not come back.
    fn effect(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Assign(local, update) => self.assignment(expr, *local, update),
            ExprKind::For(each) => self.for_loop(each),
            ExprKind::While(condition, body) => self.while_loop(condition, body),
            ExprKind::Return(operand) => {
                let value = self.result_value(operand);
                self.early_return(value);
            }
            ExprKind::Raise(error) => {
                let value = self.value(error);
                self.raise(value, &error.ty);
            }
            ExprKind::Resume(operand) => {
                let value = self.value(operand);
                self.resume(value);
            }
            _ => self.trap(Template::new("reached a typed hole")),
        }
    }
}

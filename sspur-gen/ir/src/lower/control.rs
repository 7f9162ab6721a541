//! `if`, `match`, rules, `raise`, `catch` and `return`.

use super::Lowerer;
use super::builder::{Exit, UNIT, ZERO};
use super::expr::Dest;
use super::patterns::Subject;
use super::template::Template;
use crate::code::{Binary, Label, Op, Stmt, Value};
use rustc_hash::FxHashSet;
use sspur_check::hir::{Arm, Expr, ExprKind, LocalId, RuleRow};
use sspur_check::ty::Ty;
use sspur_library::abi;

/// Below this many arms the C compiler finds the switch by itself.
const SWITCH_ARMS: usize = 8;

impl<'a> Lowerer<'a> {
    /// An `if` with all its `else if`s, side by side so that a long chain does not nest.
    pub fn if_chain(&mut self, expr: &'a Expr, dest: Dest) {
        self.block(|this, end| {
            let mut rest = Some(expr);
            while let Some(Expr {
                kind: ExprKind::If(condition, then, otherwise),
                span,
                ..
            }) = rest
            {
                this.block(|this, next| {
                    this.mark_line(*span);
                    this.jump(condition, false, next);
                    this.put(then, dest);
                    this.emit(Stmt::Break(end));
                });
                rest = otherwise.as_deref();
            }
            match rest {
                Some(last) => this.put(last, dest),
                None => this.deliver(UNIT, dest),
            }
        });
    }

    pub fn match_arms(&mut self, expr: &'a Expr, arms: &'a [Arm], dest: Dest) {
        let patterns = arms.iter().map(|arm| &arm.pattern);
        let subject = self.subject(
            expr,
            patterns,
            arms.iter().filter_map(|arm| arm.guard.as_ref()),
        );
        let body =
            |this: &mut Self, arm: &'a Arm| this.put_arm(&subject, &expr.ty, &arm.body, dest);
        self.block(|this, end| {
            let switched = this.switch(&subject, arms, end, &body);
            this.try_arms(&subject, &arms[switched..], true, end, &body);
            this.emit(Stmt::Unreachable);
        });
    }

    /// Runs the first arm that applies and breaks to `end`, or else goes on.
    fn try_arms(
        &mut self,
        subject: &Subject,
        arms: &'a [Arm],
        exhaustive: bool,
        end: Label,
        body: &dyn Fn(&mut Self, &'a Arm),
    ) {
        for (position, arm) in arms.iter().enumerate() {
            let must_match = exhaustive && position + 1 == arms.len() && arm.guard.is_none();
            self.block(|this, next| {
                this.destructure(subject, &arm.pattern, (!must_match).then_some(next));
                arm.guard
                    .iter()
                    .for_each(|guard| this.jump(guard, false, next));
                body(this, arm);
                this.emit(Stmt::Break(end));
            });
        }
    }

    /// Lowers a long run of leading arms that one number decides as a switch, and says how many it took.
    fn switch(
        &mut self,
        subject: &Subject,
        arms: &'a [Arm],
        end: Label,
        body: &dyn Fn(&mut Self, &'a Arm),
    ) -> usize {
        let keys = arms.iter().map_while(|arm| {
            self.switch_keys(&arm.pattern)
                .filter(|_| arm.guard.is_none())
        });
        let keys: Vec<Vec<i64>> = keys.collect();
        let count = keys.len();
        let (Subject::Whole(value), SWITCH_ARMS..) = (subject, count) else {
            return 0;
        };
        let key = self.switch_key(*value, &arms[0].pattern.ty);
        let mut seen = FxHashSet::default();
        let mut cases = Vec::new();
        for (arm, mut keys) in arms.iter().zip(keys) {
            keys.retain(|key| seen.insert(*key));
            if !keys.is_empty() {
                let (case, ()) = self.nested(|this| {
                    this.destructure(subject, &arm.pattern, None);
                    body(this, arm);
                    this.emit(Stmt::Break(end));
                });
                cases.push((keys, case));
            }
        }
        self.emit(Stmt::Switch(key, cases));
        count
    }

    pub fn rule(&mut self, rows: &'a [RuleRow], dest: Dest) {
        let parameters = self
            .world
            .function(&self.world.own_name(&self.name))
            .params
            .iter();
        self.block(|this, end| {
            for row in rows {
                this.block(|this, next| {
                    row.cells
                        .iter()
                        .for_each(|cell| this.jump(cell, false, next));
                    this.put(&row.result, dest);
                    this.emit(Stmt::Break(end));
                });
            }
            let message = Template::new("no row of rule ")
                .name(this.world.package(), &this.name)
                .text(" matched");
            let values = parameters
                .zip(0..)
                .map(|(param, id)| (param.name.as_str(), &param.ty, this.read(LocalId(id))));
            let message = message.listing(values);
            this.trap(message);
        });
    }

    /// An error's status is the descriptor of its type.
    pub fn raise(&mut self, error: Value, ty: &Ty) {
        let status = self.descriptor(ty);
        self.unwind(error, status);
    }

    pub fn catch(&mut self, body: &'a Expr, error: Option<&'a Ty>, arms: &'a [Arm], dest: Dest) {
        self.block(|this, end| {
            this.intercepting(|this| {
                this.put(body, dest);
                this.emit(Stmt::Break(end));
            });
            let (value, status) = (this.word(Op::PendingValue), this.word(Op::PendingStatus));
            this.block(|this, pass| {
                let is_error = this.binary(Binary::Lt, ZERO, status);
                this.break_on(is_error, false, pass);
                if let Some(error) = error {
                    let wanted = this.descriptor(error);
                    let is_wanted = this.runtime("ss_same_type", &[status, wanted]);
                    this.break_on(is_wanted, false, pass);
                }
                this.try_arms(&Subject::Whole(value), arms, false, end, &|this, arm| {
                    this.put(&arm.body, dest);
                    if let Dest::Verdict(verdict) = dest {
                        this.explain_raise(status, value, verdict);
                    }
                });
            });
            this.unwind(value, status);
        });
    }

    /// Emits a block that whatever unwinds out of `build` goes to the end of.
    pub fn intercepting(&mut self, build: impl FnOnce(&mut Self)) {
        self.block(|this, unwound| {
            let outer = this.frame().unwind.replace(unwound);
            build(this);
            this.frame().unwind = outer;
        });
    }

    pub fn early_return(&mut self, value: Value) {
        match self.frame().exit {
            Exit::Direct => self.emit(Stmt::Return(value)),
            Exit::Through(result, label) => {
                self.assign(result, value);
                self.emit(Stmt::Break(label));
            }
            Exit::Escape => {
                self.frame().escapes = true;
                self.emit(Stmt::Unwind {
                    value,
                    status: Value::Int(abi::RETURN),
                    to: Label::EXIT,
                });
            }
        }
    }
}

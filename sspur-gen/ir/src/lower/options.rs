//! The methods of `Opt`, `Res` and the guarded values, lowered so that a chain of them builds
//! no value in between.

use super::builder::{ONE, ZERO};
use super::world::kind;
use super::{Lowerer, tree};
use crate::code::{Binary, CheckKind, Kind, Label, Op, Stmt, Value};
use sspur_check::hir::{Expr, ExprKind};
use sspur_check::ty::Ty;
use sspur_library::{Inline, abi::layout};

pub(super) const NONE: Value = Value::Int(layout::NONE);
/// The index of the payload in a `some`.
pub(super) const PAYLOAD: Value = Value::Int(layout::PAYLOAD as i64);
const OK: Value = Value::Int(layout::OK);
const ERR: Value = Value::Int(layout::ERR);

impl<'a> Lowerer<'a> {
    /// The value of `expr`, if it calls one of these methods.
    pub fn option_method(
        &mut self,
        expr: &'a Expr,
        inline: Inline,
        args: &'a [Expr],
    ) -> Option<Value> {
        Some(match (inline, args) {
            (Inline::IsSome | Inline::IsNone, _) => self.truth(expr),
            (Inline::OptGet, [option]) => {
                let option = self.peek(option, []);
                self.payload_of_some(option, &expr.ty)
            }
            (Inline::OptOr, [option, default]) => {
                self.payload_or(option, default, |_, default| default)
            }
            (Inline::OkOr, [option, error]) => self.payload_or(option, error, |this, value| {
                this.raise(value, &error.ty);
                ZERO
            }),
            (Inline::OptMap | Inline::OptAndThen | Inline::ListFind, _) => {
                let result = self.var_with(Kind::Word, NONE);
                self.block(|this, none| {
                    let payload = this.payload(expr, none);
                    let option = this.some(payload);
                    this.assign(result, option);
                });
                Value::Var(result)
            }
            (Inline::Apply, [receiver, function]) => {
                let (value, function) = (self.value(receiver), self.applicable(function));
                self.apply(function, &[value])
            }
            (Inline::IsOk | Inline::IsErr, [result]) => {
                let result = self.value(result);
                let tag = self.word(Op::Field(result, layout::TAG));
                self.binary(
                    Binary::Eq,
                    tag,
                    if inline == Inline::IsOk { OK } else { ERR },
                )
            }
            (Inline::ResOr | Inline::ResGet | Inline::ResMap | Inline::ResAndThen, _) => {
                self.result_method(expr, inline, args)
            }
            _ => return None,
        })
    }

    /// The payload of an `Opt`, breaking to `none` if it has none.
    pub fn payload(&mut self, option: &'a Expr, none: Label) -> Value {
        let call = tree::inline_call(option).filter(|_| self.scope.already(option).is_none());
        match (call, &option.kind) {
            (Some((Inline::ListFind, [list, function])), _) => self.find(list, function, none),
            (Some((inline @ (Inline::OptMap | Inline::OptAndThen), [inner, function])), _) => {
                let (payload, function) = if is_written_function(function) {
                    (self.payload(inner, none), self.applicable(function))
                } else {
                    let (inner, function) = (self.value(inner), self.applicable(function));
                    (self.unwrap(inner, none), function)
                };
                let result = self.apply(function, &[payload]);
                if inline == Inline::OptMap {
                    result
                } else {
                    self.unwrap(result, none)
                }
            }
            (_, ExprKind::Construct { fields, .. })
                if fields.len() == 1 && self.scope.already(option).is_none() =>
            {
                self.value(&fields[0].1)
            }
            _ => {
                let option = self.peek(option, []);
                self.unwrap(option, none)
            }
        }
    }

    /// The payload of an `Opt`, trapping if it has none.
    pub fn payload_of_some(&mut self, option: Value, ty: &Ty) -> Value {
        let is_some = self.binary(Binary::Ne, option, NONE);
        self.check(CheckKind::Other, is_some, |this| {
            this.runtime_trap("ss_trap_none", &[])
        });
        self.compute(kind(ty), Op::Load(option, PAYLOAD))
    }

    pub fn some(&mut self, payload: Value) -> Value {
        self.object(layout::Present { payload }.words())
    }

    pub fn unwrap(&mut self, option: Value, none: Label) -> Value {
        self.break_on(option, false, none);
        self.word(Op::Load(option, PAYLOAD))
    }

    /// The payload, or else what `fallback` makes of `argument`, which is evaluated either way.
    fn payload_or(
        &mut self,
        option: &'a Expr,
        argument: &'a Expr,
        fallback: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let result = self.var(kind(&option.ty.args()[0]));
        let take = |this: &mut Self, none: Label| {
            let payload = this.payload(option, none);
            this.assign(result, payload);
        };
        let otherwise = |this: &mut Self, argument: Value| {
            let value = fallback(this, argument);
            this.assign(result, value);
        };
        if self.is_total(argument) {
            self.block(|this, end| {
                this.block(|this, none| {
                    take(this, none);
                    this.emit(Stmt::Break(end));
                });
                let argument = this.value(argument);
                otherwise(this, argument);
            });
        } else {
            let found = self.var_with(Kind::Word, ZERO);
            self.block(|this, none| {
                take(this, none);
                this.assign(found, ONE);
            });
            let argument = self.value(argument);
            self.branch(Value::Var(found), |_| {}, |this| otherwise(this, argument));
        }
        Value::Var(result)
    }

    fn result_method(&mut self, expr: &'a Expr, inline: Inline, args: &'a [Expr]) -> Value {
        let receiver = &args[0];
        let whole = self.value(receiver);
        let (is_err, content) = (
            self.word(Op::Field(whole, layout::TAG)),
            self.word(Op::Field(whole, layout::OUTCOME)),
        );
        match inline {
            Inline::ResOr => {
                let default = self.value(&args[1]);
                self.compute(kind(&expr.ty), Op::Select(is_err, default, content))
            }
            Inline::ResGet => {
                self.when(is_err, |this| this.raise(content, &receiver.ty.args()[1]));
                content
            }
            _ => {
                let (function, result) =
                    (self.applicable(&args[1]), self.var_with(Kind::Word, whole));
                let on_ok = |this: &mut Self| {
                    let mapped = this.apply(function, &[content]);
                    let mapped = if inline == Inline::ResMap {
                        this.object(
                            layout::Outcome {
                                tag: OK,
                                payload: mapped,
                            }
                            .words(),
                        )
                    } else {
                        mapped
                    };
                    this.assign(result, mapped);
                };
                self.branch(is_err, |_| {}, on_ok);
                Value::Var(result)
            }
        }
    }
}

/// Whether evaluating this function argument does nothing.
pub(super) fn is_written_function(function: &Expr) -> bool {
    matches!(
        function.kind,
        ExprKind::Lambda { .. } | ExprKind::Callable(_)
    )
}

//! Function values: making them, calling them, and using a written lambda without making one.

use super::Lowerer;
use super::builder::Exit;
use super::expr::Dest;
use super::locals::Place;
use super::sites::{BLOCK, LAMBDA};
use crate::code::{Global, Kind, Op, Returns, Stmt, Value};
use sspur_check::hir::{Callee, Expr, ExprKind, LocalId};
use sspur_check::ty::Ty;
use sspur_library::abi::layout;

pub(super) struct Closure {
    pub value: Value,
    /// Whether a `return` in it leaves the function around it.
    pub escapes: bool,
}

/// The function argument of a built-in that is lowered in place.
#[derive(Clone, Copy)]
pub(super) enum Applicable<'a> {
    Lambda(&'a [LocalId], &'a Expr),
    Named(&'a Callee, &'a Ty),
    Value(Value),
}

impl<'a> Lowerer<'a> {
    /// A closure of `arity` parameters, whose code `build` emits.
    pub fn closure(&mut self, arity: usize, build: impl FnOnce(&mut Self, &[Value])) -> Closure {
        self.named_closure(Some(BLOCK), arity, build)
    }

    fn named_closure(
        &mut self,
        name: Option<&str>,
        arity: usize,
        build: impl FnOnce(&mut Self, &[Value]),
    ) -> Closure {
        let id = self.reserve_function();
        let built = self.build_named(
            id,
            name,
            vec![Kind::Word; arity + 1],
            Returns::Status,
            |this, params| {
                this.frame().exit = Exit::Escape;
                build(this, &params[1..]);
            },
        );
        let value =
            self.object([layout::Closure { code: built.code }.words(), built.captures].concat());
        Closure {
            value,
            escapes: built.escapes,
        }
    }

    pub fn lambda(&mut self, params: &'a [LocalId], body: &'a Expr) -> Value {
        let closure = self.named_closure(Some(LAMBDA), params.len(), |this, args| {
            this.bind_all(params.iter().copied(), args);
            this.put(body, Dest::Return);
        });
        closure.value
    }

    /// A lambda that `local` is about to name.
    pub fn named_lambda(&mut self, local: LocalId, params: &'a [LocalId], body: &'a Expr) -> Value {
        let name = &self.scope.local(local).name;
        let closure = self.named_closure(
            Some(name),
            params.len() + self.state_words_of(local),
            |this, args| {
                this.with_parameters(local, params, args, |this| this.put(body, Dest::Return));
            },
        );
        closure.value
    }

    /// A named function as a value of type `ty`.
    pub fn callable(&mut self, callee: &'a Callee, ty: &'a Ty) -> Value {
        let closure = self.named_closure(None, function_parts(ty).0.len(), |this, args| {
            let result = this.apply(Applicable::Named(callee, ty), args);
            this.emit(Stmt::Return(result));
        });
        closure.value
    }

    pub fn apply_expr(&mut self, function: &'a Expr, args: &'a [Expr]) -> Value {
        let closure = self.value(function);
        let mut args = self.values(args);
        if let ExprKind::Local(local) = function.kind {
            args.extend(self.idle_words(self.state_words_of(local)));
        }
        self.call_closure(function, closure, &args)
    }

    /// Calls `closure`, which is the value of `function`.
    pub fn call_closure(&mut self, function: &Expr, closure: Value, args: &[Value]) -> Value {
        if let ExprKind::Local(local) = function.kind
            && let Place::Function(_, id) = *self.scope.place(local)
        {
            // Local functions may be recursive, so their callers count like those of unknown ones.
            if self.frames.len() > 1 {
                self.frame().calls_unknown = true;
            }
            let code = self.constants.global(Global::Local(id));
            return self.call(code, [&[closure], args].concat(), Returns::Status);
        }
        self.apply(Applicable::Value(closure), args)
    }

    /// Evaluates a function argument, which takes no code unless it is computed.
    pub fn applicable(&mut self, function: &'a Expr) -> Applicable<'a> {
        match &function.kind {
            ExprKind::Lambda { params, body } => Applicable::Lambda(params, body),
            ExprKind::Callable(callee) => Applicable::Named(callee, &function.ty),
            _ => Applicable::Value(self.value(function)),
        }
    }

    pub fn apply(&mut self, function: Applicable<'a>, args: &[Value]) -> Value {
        match function {
            Applicable::Lambda(params, body) => {
                self.bind_all(params.iter().copied(), args);
                self.in_lambda(|this| this.value(body))
            }
            Applicable::Named(callee, ty) => {
                let (params, result) = function_parts(ty);
                self.invoke(callee, args, params.first().unwrap_or(result))
            }
            Applicable::Value(closure) => {
                self.frame().calls_unknown = true;
                let code = self.word(Op::Field(closure, layout::CODE));
                self.call(code, [&[closure], args].concat(), Returns::Status)
            }
        }
    }
}

/// The parameters and the result of a function type.
pub(super) fn function_parts(ty: &Ty) -> (&[Ty], &Ty) {
    match ty {
        Ty::Function(function) => (&function.params, &function.result),
        other => (&[], other),
    }
}

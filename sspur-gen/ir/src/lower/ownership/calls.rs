//! Calls that hand states to a function, and take those of its result.

use super::convention::Convention;
use super::forms::fold_by_name;
use super::parts::Part;
use super::states::Owned;
use crate::code::{Kind, Op, Value};
use crate::lower::Lowerer;
use crate::lower::builder::ZERO;
use sspur_check::hir::{Call, Expr, ExprKind};
use sspur_check::ty::Ty;

/// Below this many collections, generic code is taken to see other parts than its caller.
const DEEPEST_COMPARED: u32 = 3;

impl<'a> Lowerer<'a> {
    /// State words for a call that passes no state and wants none back.
    pub fn idle_words(&mut self, count: usize) -> Vec<Value> {
        match count {
            0 => Vec::new(),
            _ => vec![self.state_word(ZERO); count],
        }
    }

    pub(super) fn moving_call(
        &mut self,
        expr: &'a Expr,
        call: &'a Call,
        convention: &Convention,
    ) -> Owned {
        let mut args = Vec::new();
        for (at, arg) in call.args.iter().enumerate() {
            let owned = match convention.takes(at) {
                true => self.gather(arg),
                false => self.argument(expr, call, at, false).into(),
            };
            args.push((owned, &arg.ty));
        }
        self.mark_line(expr.span);
        self.move_to(expr);
        self.exchange(convention, &args, &expr.ty, |this, args, words| {
            this.call_with_words(&call.callee, args, words)
        })
    }

    pub(super) fn moving_apply(
        &mut self,
        expr: &'a Expr,
        function: &'a Expr,
        args: &'a [Expr],
        convention: &Convention,
    ) -> Owned {
        let closure = self.value(function);
        let args = args
            .iter()
            .enumerate()
            .map(|(at, arg)| match convention.takes(at) {
                true => (self.gather(arg), &arg.ty),
                false => (self.value(arg).into(), &arg.ty),
            });
        let args: Vec<_> = args.collect();
        self.exchange(convention, &args, &expr.ty, |this, args, words| {
            this.call_closure(function, closure, &[args, words].concat())
        })
    }

    /// The value of `expr`, if it is a `fold` by a named function that takes states.
    pub fn fold_by_name(&mut self, expr: &'a Expr) -> Option<Owned> {
        let ([list, start, function], convention) = fold_by_name(self.world, expr)?;
        let ExprKind::Callable(callee) = &function.kind else {
            return None;
        };
        let stream = self.folded_stream(list, start, function);
        let start = self.take(start);
        let value = self.var_with(Kind::Word, start.value);
        let (mut so_far, mut states) = (Owned::from(Value::Var(value)), Vec::new());
        for part in self.world.parts(&expr.ty).iter() {
            let state = self.state_at(&start, &part.path).unwrap_or(ZERO);
            let var = self.var_with(Kind::Word, state);
            so_far.set_state(&part.path, Value::Var(var));
            states.push((part.path.clone(), var));
        }
        self.run(&stream, |this, element, _| {
            let before = so_far.member(&[], this.snapshot(value));
            let args = [(before, &expr.ty), (element.into(), &list.ty.args()[0])];
            let next = this.exchange(&convention, &args, &expr.ty, |this, args, words| {
                this.call_with_words(callee, args, words)
            });
            this.assign(value, next.value);
            for (path, var) in &states {
                let state = this.state_at(&next, path).unwrap_or(ZERO);
                this.assign(*var, state);
            }
        });
        Some(so_far)
    }

    /// Has `call` call a function with these arguments and the addresses of their states.
    fn exchange(
        &mut self,
        convention: &Convention,
        args: &[(Owned, &Ty)],
        result: &Ty,
        call: impl FnOnce(&mut Self, &[Value], &[Value]) -> Value,
    ) -> Owned {
        let mut words = Vec::new();
        for (at, part) in &convention.inputs {
            let state = self.state_at(&args[*at].0, &part.path).unwrap_or(ZERO);
            let state = self.across(state, part, args[*at].1);
            words.push(self.state_word(state));
        }
        words.resize_with(convention.words(), || self.state_word(ZERO));
        let values: Vec<_> = args.iter().map(|(arg, _)| arg.value).collect();
        let mut owned = Owned::from(call(self, &values, &words));
        for (part, word) in convention.outputs.iter().zip(words) {
            let state = self.word(Op::Load(word, ZERO));
            let state = self.across(state, part, result);
            owned.set_state(&part.path, state);
        }
        owned
    }

    /// The state of a callee's `part` on the other side of the call, where its value has type `ty`.
    /// To a function of `List[T]` the rows of a grid are plain elements, which it may give away.
    fn across(&mut self, state: Value, part: &Part, ty: &Ty) -> Value {
        let parts = self.world.parts(ty);
        let actual = parts.iter().find(|it| it.path == part.path);
        match actual.is_some_and(|it| self.sees_alike(&part.ty, &it.ty, DEEPEST_COMPARED)) {
            true => state,
            false => self.without_elements(state),
        }
    }

    /// Whether the elements of two collections have the same parts, all the way down.
    fn sees_alike(&self, a: &Ty, b: &Ty, depth: u32) -> bool {
        if a == b {
            return true;
        }
        let [a, b] = [a, b].map(|ty| self.world.element_parts(ty));
        let is_alike = |(a, b): (&Part, &Part)| {
            a.path == b.path && depth > 0 && self.sees_alike(&a.ty, &b.ty, depth - 1)
        };
        a.len() == b.len() && a.iter().zip(b.iter()).all(is_alike)
    }
}

//! `with` and assignment, and the updates of a `var` that can be made in place.
//!
//! A `var` that is given changed copies of itself has a state word. It is zeroed whenever the
//! variable is otherwise assigned or anything else may come to see its value. The runtime's
//! `_owned` functions use it to record which parts are the variable's alone, and change those
//! without copying. For a list, a negative state means all of it, and then no call is needed.

use super::builder::{ZERO, int};
use super::expr::Dest;
use super::locals::Place;
use super::{Lowerer, tree};
use crate::code::{Binary, Kind, Op, Value, Var};
use sspur_check::hir::{BinaryOp, Call, Callee, Expr, ExprKind, LocalId, Statement, Step, Update};
use sspur_check::ty::Ty;
use sspur_library::Lower;
use sspur_library::abi::layout;

/// The runtime copies a record of more fields than this, so that a `with` takes a bounded amount of code.
const WIDEST_COPY: usize = 32;

/// An assignment that gives a variable a changed copy of itself.
enum SelfUpdate<'a> {
    /// `x := x.push(y)`, or another built-in that has an `_owned` form.
    Method(&'a Call),
    /// `s := s + t`, on strings.
    Append(&'a Expr),
    /// `x[i] := y`, or `x := x with [i] := y`.
    Elements(&'a [Update]),
}

fn at_index(update: &Update) -> bool {
    matches!(update.path.first(), Some(Step::Index(_)))
}

/// Whether `update` may give `local` a changed copy of itself.
pub(super) fn updates_self(local: LocalId, update: &Update) -> bool {
    if update.path.is_empty() {
        may_be_changed_copy(local, &update.value)
    } else {
        at_index(update)
    }
}

/// Whether `value`, or a branch of it, is a changed copy of `local`.
fn may_be_changed_copy(local: LocalId, value: &Expr) -> bool {
    let is_copy = |branch: &Expr| may_be_changed_copy(local, branch);
    match &value.kind {
        ExprKind::If(_, then, otherwise) => {
            is_copy(then) || otherwise.as_deref().is_some_and(is_copy)
        }
        ExprKind::Match(_, arms) => arms.iter().any(|arm| is_copy(&arm.body)),
        ExprKind::Block(statements) => {
            matches!(statements.last(), Some(Statement::Expr(last)) if is_copy(last))
        }
        _ => self_update(local, value).is_some(),
    }
}

fn self_update(local: LocalId, value: &Expr) -> Option<SelfUpdate<'_>> {
    let is_self = |expr: &Expr| matches!(expr.kind, ExprKind::Local(found) if found == local);
    match &value.kind {
        ExprKind::Call(call) if tree::builtin(call)?.owned && is_self(call.args.first()?) => {
            Some(SelfUpdate::Method(call))
        }
        ExprKind::Binary(BinaryOp::Add, left, right) if left.ty == Ty::Str && is_self(left) => {
            Some(SelfUpdate::Append(right))
        }
        // Several updates are stored only at the end, so none may need what an earlier one made.
        ExprKind::With(base, updates)
            if is_self(base)
                && updates
                    .iter()
                    .all(|each| at_index(each) && (updates.len() == 1 || each.path.len() == 1)) =>
        {
            Some(SelfUpdate::Elements(updates))
        }
        _ => None,
    }
}

/// A step of a path, with its index evaluated.
#[derive(Clone, Copy)]
pub(super) enum At {
    Field(u32),
    Index(Value),
}

impl<'a> Lowerer<'a> {
    pub fn assignment(&mut self, local: LocalId, update: &'a Update) {
        if self.assign_cell(local, update) {
            return;
        }
        if let Place::Variable {
            var,
            state: Some(state),
        } = *self.scope.place(local)
            && updates_self(local, update)
            && !tree::operands(update).any(|operand| tree::assigns(operand, local))
        {
            if update.path.is_empty() {
                return self.put(&update.value, Dest::Update(local));
            }
            let form = SelfUpdate::Elements(std::slice::from_ref(update));
            return self.update_in_place(var, state, &self.scope.local(local).ty, form);
        }
        let value = if update.path.is_empty() {
            self.value(&update.value)
        } else {
            let base = self.read(local);
            self.with(base, &self.scope.local(local).ty, update)
        };
        self.write(local, value);
        if update.path.is_empty() {
            self.own_if_fresh(local, &update.value);
        }
    }

    /// Gives a variable that has a state word the value of `expr`, which does not assign it.
    pub fn update(&mut self, local: LocalId, expr: &'a Expr) {
        match (*self.scope.place(local), self_update(local, expr)) {
            (
                Place::Variable {
                    var,
                    state: Some(state),
                },
                Some(form),
            ) => self.update_in_place(var, state, &expr.ty, form),
            _ if matches!(expr.kind, ExprKind::Local(same) if same == local) => {}
            _ => {
                let value = self.value(expr);
                self.write(local, value);
                self.own_if_fresh(local, expr);
            }
        }
    }

    /// Makes the accumulator of a `fold` a variable with a state word, if `body` updates it.
    pub fn accumulate_in_place(
        &mut self,
        local: LocalId,
        body: &Expr,
        start: Value,
    ) -> Option<Var> {
        if self.world.debug()
            || self.scope.usage(local).captured
            || !may_be_changed_copy(local, body)
        {
            return None;
        }
        let (var, state) = (self.var_with(Kind::Word, start), self.state_word());
        *self.scope.place(local) = Place::Variable {
            var,
            state: Some(state),
        };
        Some(var)
    }

    pub fn with(&mut self, base: Value, ty: &Ty, update: &'a Update) -> Value {
        let (path, value) = self.evaluate_update(update);
        self.replaced(base, ty, &path, value)
    }

    pub fn evaluate_update(&mut self, update: &'a Update) -> (Vec<At>, Value) {
        let path = update.path.iter().map(|step| match step {
            Step::Field(position) => At::Field(*position),
            Step::Index(index) => At::Index(self.value(index)),
        });
        (path.collect(), self.value(&update.value))
    }

    /// A copy of `base` with `value` at `path`.
    fn replaced(&mut self, base: Value, ty: &Ty, path: &[At], value: Value) -> Value {
        match (path, ty.bare()) {
            ([At::Index(index), rest @ ..], _) => {
                let element = self.replaced_element(base, ty, *index, rest, value);
                self.runtime("ss_list_set", &[base, *index, element])
            }
            ([At::Field(position), rest @ ..], Ty::Named(name, args)) => {
                let (slots, at) = (self.world.fields(name, 0), *position as usize);
                let old = self.word(Op::Field(base, *position));
                let new = self.replaced(old, &slots[at].ty.substituted(args), rest, value);
                self.check_changed_field(name, args, at, new);
                if slots.len() > WIDEST_COPY {
                    return self.runtime("ss_record_with", &[base, int(slots.len()), int(at), new]);
                }
                let fields = (0..slots.len() as u32).map(|word| match word == *position {
                    true => new,
                    false => self.word(Op::Field(base, word)),
                });
                let fields = fields.collect();
                self.object(fields)
            }
            _ => value,
        }
    }

    pub fn replaced_element(
        &mut self,
        list: Value,
        ty: &Ty,
        index: Value,
        rest: &[At],
        value: Value,
    ) -> Value {
        let element = &ty.args()[0];
        let old = self.index(list, index, element);
        self.replaced(old, element, rest, value)
    }

    fn update_in_place(&mut self, var: Var, state: Value, ty: &Ty, form: SelfUpdate<'a>) {
        match form {
            SelfUpdate::Append(text) => {
                let text = self.value(text);
                self.call_owned("ss_str_concat", var, vec![text], state);
            }
            SelfUpdate::Method(call) => {
                let mut args = self.values(&call.args[1..]);
                if let (Callee::Builtin { types, .. }, Some(Lower::Call { symbol, .. })) =
                    (&call.callee, tree::builtin(call).map(|row| row.lower))
                {
                    args.extend(types.iter().map(|ty| self.descriptor(ty)));
                    self.call_owned(symbol, var, args, state);
                }
            }
            SelfUpdate::Elements(updates) => {
                let mut stores = Vec::new();
                for update in updates {
                    let (path, value) = self.evaluate_update(update);
                    if let [At::Index(index), rest @ ..] = &path[..] {
                        let list = self.snapshot(var);
                        stores.push((*index, self.replaced_element(list, ty, *index, rest, value)));
                    }
                }
                stores
                    .into_iter()
                    .for_each(|(index, element)| self.store_element(var, state, index, element));
            }
        }
    }

    fn store_element(&mut self, var: Var, state: Value, index: Value, element: Value) {
        let owned = self.word(Op::Load(state, ZERO));
        let is_owned = self.binary(Binary::Lt, owned, ZERO);
        let store = |this: &mut Self| {
            let data = this.word(Op::Load(Value::Var(var), Value::Int(layout::DATA.into())));
            this.store(data, index, element);
        };
        self.branch(is_owned, store, |this| {
            this.call_owned("ss_list_set", var, vec![index, element], state)
        });
    }

    fn call_owned(&mut self, symbol: &str, var: Var, args: Vec<Value>, state: Value) {
        let args = [&[Value::Var(var)], &args[..], &[state]].concat();
        let updated = self.runtime(&format!("{symbol}_owned"), &args);
        self.assign(var, updated);
    }

    /// The address of a new state word.
    pub fn state_word(&mut self) -> Value {
        let state = self.word(Op::Slot);
        self.disown(Some(state));
        state
    }

    /// Lets a variable that was just given the value of `expr` skip its first copy, if that is a new list.
    pub fn own_if_fresh(&mut self, local: LocalId, expr: &Expr) {
        let is_fresh = match &expr.kind {
            ExprKind::Call(call) => tree::builtin(call).is_some_and(|row| row.fresh),
            other => matches!(other, ExprKind::Range(..)),
        };
        if is_fresh
            && let Place::Variable {
                state: Some(state), ..
            } = *self.scope.place(local)
        {
            self.store(state, ZERO, Value::Int(-1));
        }
    }

    pub fn disown(&mut self, state: Option<Value>) {
        state
            .into_iter()
            .for_each(|state| self.store(state, ZERO, ZERO));
    }
}

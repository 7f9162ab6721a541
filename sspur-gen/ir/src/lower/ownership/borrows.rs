//! Uses of a part that keep no reference to it, and so leave its state alone.

use super::forms::Spot;
use super::parts::{Contents, is_grid};
use super::plan::{PartSet, may_run_closures};
use crate::code::{Kind, Op, Value};
use crate::lower::Lowerer;
use crate::lower::builder::ZERO;
use crate::lower::world::library_kind;
use sspur_check::hir::{Call, Callee, Expr, ExprKind};
use sspur_check::ty::{Effect, Ty};
use sspur_library::abi;

impl<'a> Lowerer<'a> {
    /// The value of a [`Spot`], without a change to any state.
    pub fn unshared(&mut self, expr: &'a Expr) -> Value {
        match &expr.kind {
            ExprKind::Local(local) => self.load(*local),
            ExprKind::Field(base, field) => {
                let object = self.unshared(base);
                self.field(object, &base.ty, 0, *field, &expr.ty)
            }
            _ => self.value(expr),
        }
    }

    /// The value of a field, which shares only the parts inside it.
    pub fn field_value(&mut self, expr: &'a Expr) -> Value {
        let value = self.unshared(expr);
        if self.scope.ownership.plan.moved != 0
            && let Some(spot) = Spot::of(expr)
        {
            self.share(spot.local, &spot.path);
        }
        value
    }

    /// The spot that `expr` is and those of its parts that have states, if `later` leaves them alone.
    fn steady(&self, expr: &Expr, later: &[&Expr]) -> Option<(Spot, PartSet)> {
        let plan = &self.scope.ownership.plan;
        if plan.moved == 0 || self.scope.already(expr).is_some() {
            return None;
        }
        let spot = Spot::of(expr)?;
        let parts = plan.under(spot.local, &spot.path) & plan.moved;
        let disturbs = |it: &&Expr| plan.is_disturbed_by(self.world, it, spot.local, parts);
        (parts != 0 && !later.iter().any(disturbs)).then_some((spot, parts))
    }

    /// The value of `expr`, for a use that keeps no reference to it and ends once `later` has run.
    /// The use may keep elements.
    pub fn borrow(&mut self, expr: &'a Expr, later: impl IntoIterator<Item = &'a Expr>) -> Value {
        if self.scope.ownership.plan.moved == 0 {
            return self.value(expr);
        }
        let later: Vec<_> = later.into_iter().collect();
        if let Some(row) = self.borrow_row(expr, &later) {
            return row;
        }
        let Some((_, part)) = self.steady(expr, &later) else {
            return self.value(expr);
        };
        if is_grid(&expr.ty) {
            let state = self.state(part);
            let state = self.without_rows(state);
            self.set_state(part, state);
        }
        self.unshared(expr)
    }

    /// The value of `expr`, if it has states, for a use that only reads its length at once.
    pub fn borrow_for_length(&mut self, expr: &'a Expr) -> Option<Value> {
        self.steady(expr, &[]).map(|_| self.unshared(expr))
    }

    /// Whether it matters if `expr` is shared.
    pub fn has_states(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Index(grid, _) => is_grid(&grid.ty) && self.steady(grid, &[]).is_some(),
            _ => expr.ty != Ty::Str && self.steady(expr, &[]).is_some(),
        }
    }

    fn borrow_row(&mut self, expr: &'a Expr, later: &[&'a Expr]) -> Option<Value> {
        let (ExprKind::Index(grid, index), None) = (&expr.kind, self.scope.already(expr)) else {
            return None;
        };
        if !is_grid(&grid.ty) {
            return None;
        }
        self.steady(grid, &[later, &[index]].concat())?;
        let (grid, index) = (self.unshared(grid), self.value(index));
        Some(self.index(grid, index, &expr.ty))
    }

    /// The value of `list[index]`.
    pub fn element(&mut self, list: &'a Expr, index: &'a Expr, ty: &Ty) -> Value {
        let grid = is_grid(&list.ty).then(|| self.steady(list, &[index]));
        let Some((_, part)) = grid.flatten() else {
            let (list, index) = (self.borrow(list, [index]), self.value(index));
            return self.index(list, index, ty);
        };
        let (grid, index) = (self.unshared(list), self.value(index));
        let (row, state) = (self.index(grid, index, ty), self.state(part));
        self.share_row(state, index);
        row
    }

    /// The value of a call of a top-level function that passes no state on.
    pub fn lending_call(&mut self, expr: &'a Expr, call: &'a Call) -> Value {
        // An `Opt` may point into an argument. A copy of it does not.
        let copies = library_kind(&expr.ty) == Some(abi::Kind::Opt)
            && (0..call.args.len())
                .any(|at| self.lent(expr, call, at, true) != self.lent(expr, call, at, false));
        let args = (0..call.args.len()).map(|at| self.argument(expr, call, at, copies));
        let args: Vec<Value> = args.collect();
        self.mark_line(expr.span);
        let result = self.invoke(&call.callee, &args, &expr.ty);
        match copies {
            true => self.copy_option(result),
            false => result,
        }
    }

    /// The same `Opt`, in memory of its own.
    pub fn copy_option(&mut self, option: Value) -> Value {
        let copy = self.var_with(Kind::Word, ZERO);
        self.when(option, |this| {
            let payload = this.word(Op::Load(option, ZERO));
            let some = this.object(vec![payload]);
            this.assign(copy, some);
        });
        Value::Var(copy)
    }

    /// An argument of a top-level function. It shares only the parts that the call may keep.
    pub(super) fn argument(
        &mut self,
        expr: &'a Expr,
        call: &'a Call,
        at: usize,
        copies_option: bool,
    ) -> Value {
        let arg = &call.args[at];
        let later: Vec<_> = call.args[at + 1..].iter().collect();
        if let ExprKind::Index(grid, _) = &arg.kind
            && let Some((_, part)) = self.steady(grid, &later)
            && !self.may_change(expr, part)
            && !self.may_keep(expr, call, &arg.ty, copies_option)
            && let Some(row) = self.borrow_row(arg, &later)
        {
            return row;
        }
        match (self.lent(expr, call, at, copies_option), Spot::of(arg)) {
            (lent @ 1.., Some(spot)) => {
                let parts = self.scope.ownership.plan.under(spot.local, &spot.path);
                self.share_parts(parts & !lent);
                self.unshared(arg)
            }
            _ => self.value(arg),
        }
    }

    /// The parts of an argument that the call only borrows.
    fn lent(&self, expr: &Expr, call: &Call, at: usize, copies_option: bool) -> PartSet {
        let later: Vec<_> = call.args[at + 1..].iter().collect();
        let Some((spot, parts)) = self.steady(&call.args[at], &later) else {
            return 0;
        };
        if self.may_change(expr, parts) {
            return 0;
        }
        let all = self.scope.ownership.plan.parts(spot.local);
        all.filter(|(bit, _)| parts & bit != 0)
            .filter(|(_, part)| !self.may_keep(expr, call, &part.ty, copies_option))
            .fold(0, |set, (bit, _)| set | bit)
    }

    fn may_change(&self, call: &Expr, parts: PartSet) -> bool {
        self.scope.ownership.plan.captured & parts != 0 && may_run_closures(self.world, call)
    }

    /// Whether anything may still refer to a collection of type `ty` after the call. There are no
    /// global variables, so it could get out only in the result, in an effect, or through a
    /// closure or channel among the arguments.
    fn may_keep(&self, expr: &Expr, call: &Call, ty: &Ty, copies_option: bool) -> bool {
        let Callee::Function { name, types, .. } = &call.callee else {
            return true;
        };
        // Appending to text takes bytes of its buffer, even if the result is dropped.
        if *ty == Ty::Str || library_kind(ty) == Some(abi::Kind::StrBuf) {
            return true;
        }
        let opaque = self.scope.ownership.opaque_parameters;
        let is_open = |it: &Contents| it.function || it.type_parameter && !opaque;
        let row = is_grid(ty).then(|| &ty.args()[0]);
        let refers = |holder: &Ty| {
            [ty].into_iter().chain(row).any(|held| {
                let is_opt = library_kind(holder) == Some(abi::Kind::Opt);
                holder == held || is_opt && held.args().contains(&holder.args()[0])
            })
        };
        let may_hold = |outer: &Ty| {
            let contents = self.world.contents(outer);
            is_open(&contents) || contents.library_types.iter().any(refers)
        };
        let is_outlet = |arg: &Expr| {
            let contents = self.world.contents(&arg.ty);
            let mut kinds = contents.library_types.iter().map(library_kind);
            is_open(&contents) || kinds.any(|kind| kind == Some(abi::Kind::Chan))
        };
        let leaks = |effect: &Effect| match effect {
            Effect::Log | Effect::System(_) => false,
            Effect::Fail(error) => may_hold(&error.substituted(types)),
            _ => true,
        };
        let result = match copies_option {
            true => &expr.ty.args()[0],
            false => &expr.ty,
        };
        may_hold(result)
            || call.args.iter().any(is_outlet)
            || self.world.function(name).row.effects.iter().any(leaks)
    }
}

//! Uses of a part that keep no reference to it, and so leave its state alone.

use super::forms::Spot;
use super::parts::{Contents, Part, Path, is_collection};
use super::plan::{PartSet, may_run_closures};
use crate::code::{Kind, Op, Value};
use crate::lower::options::{NONE, PAYLOAD};
use crate::lower::world::library_kind;
use crate::lower::{Lowerer, tree};
use sspur_check::hir::{Call, Callee, Expr, ExprKind, Pattern, PatternKind};
use sspur_check::ty::{Effect, Ty};
use sspur_library::abi;

/// How much of a collection a use may keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Nothing,
    Elements,
    Whole,
}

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
    pub(super) fn steady(&self, expr: &Expr, later: &[&Expr]) -> Option<(Spot, PartSet)> {
        let plan = &self.scope.ownership.plan;
        if plan.moved == 0 || self.scope.already(expr).is_some() {
            return None;
        }
        let spot = Spot::of(expr)?;
        let parts = plan.under(spot.local, &spot.path) & plan.moved;
        let disturbs = |it: &&Expr| plan.is_disturbed_by(self.world, it, spot.local, parts);
        (parts != 0 && !later.iter().any(disturbs)).then_some((spot, parts))
    }

    /// The parts of a spot or a site that have states, if `later` leaves them alone. With them
    /// comes all that has states in the local around them.
    fn held(&self, expr: &'a Expr, later: &[&Expr]) -> Option<(Vec<Part>, PartSet)> {
        let plan = &self.scope.ownership.plan;
        if let Some((spot, moved)) = self.steady(expr, later) {
            let parts = plan.parts(spot.local).filter(|(bit, _)| moved & bit != 0);
            let inside = parts.map(|(_, part)| Part {
                path: part.path[spot.path.len()..].to_vec(),
                ty: part.ty.clone(),
            });
            return Some((inside.collect(), moved));
        }
        let site = self.steady_site(expr, later)?;
        let reached = site.reached().map(|(at, rest)| Part {
            path: site.path_in_value(rest),
            ty: site.last_hop().parts[at].ty.clone(),
        });
        Some((reached.collect(), plan.outermost(&site.spot)))
    }

    /// The value of `expr`, for a use that ends once `later` has run, and keeps so much of each part.
    fn lend(
        &mut self,
        expr: &'a Expr,
        later: &[&Expr],
        sight: impl Fn(&Self, &Part) -> Sight,
    ) -> Value {
        let Some((parts, _)) = self.held(expr, later) else {
            return self.value(expr);
        };
        let sights = parts.iter().map(|part| match sight(self, part) {
            Sight::Elements if !self.world.is_nested(&part.ty) => Sight::Nothing,
            sight => sight,
        });
        let sights: Vec<_> = sights.collect();
        let Some(spot) = Spot::of(expr) else {
            let site = self.steady_site(expr, &[]).expect("it is held");
            return self.read_site(&site, sights);
        };
        for (part, sight) in parts.iter().zip(sights) {
            let path = [&spot.path[..], &part.path].concat();
            let part = self.scope.ownership.plan.outermost(&Spot { path, ..spot });
            match sight {
                Sight::Nothing => {}
                Sight::Elements => self.share_elements(part),
                Sight::Whole => self.share_parts(part),
            }
        }
        self.unshared(expr)
    }

    /// The value of `expr`, for a use that keeps no reference to it and ends once `later` has run.
    /// The use may keep elements, if its result has room for them.
    pub fn borrow(
        &mut self,
        expr: &'a Expr,
        later: impl IntoIterator<Item = &'a Expr>,
        result: &Ty,
    ) -> Value {
        if self.scope.ownership.plan.moved == 0 {
            return self.value(expr);
        }
        let sight = match result {
            Ty::Int | Ty::Bool => Sight::Nothing,
            _ => Sight::Elements,
        };
        self.at(expr, |this| {
            this.lend(expr, &Vec::from_iter(later), |_, _| sight)
        })
    }

    /// Whether it matters if `expr` is shared.
    pub fn has_states(&self, expr: &'a Expr) -> bool {
        expr.ty != Ty::Str && self.held(expr, &[]).is_some()
    }

    /// The value of `expr`, if it has states, for `patterns` to be tried with `guards` in between.
    /// It shares only the parts that they bind.
    pub fn lend_to_patterns(
        &mut self,
        expr: &'a Expr,
        patterns: &[&Pattern],
        guards: &[&Expr],
    ) -> Option<Value> {
        self.held(expr, guards)?;
        let mut bound = Vec::new();
        for pattern in patterns {
            self.bound_paths(pattern, &mut Path::new(), &mut bound);
        }
        Some(self.lend(expr, guards, |_, part| {
            match bound.iter().any(|path| part.path.starts_with(path)) {
                true => Sight::Whole,
                false => Sight::Nothing,
            }
        }))
    }

    /// Adds the paths of what `pattern` binds, or binds pieces of.
    fn bound_paths(&self, pattern: &Pattern, path: &mut Path, bound: &mut Vec<Path>) {
        let members: Vec<(u32, &Pattern)> = match &pattern.kind {
            PatternKind::Tuple(members) => (0..).zip(members).collect(),
            PatternKind::Construct { variant, fields } => (fields.iter())
                .map(|(at, field)| (self.world.step(&pattern.ty, *variant, *at), field))
                .collect(),
            PatternKind::Or(alternatives) => {
                return (alternatives.iter()).for_each(|it| self.bound_paths(it, path, bound));
            }
            _ => return tree::bindings(pattern, &mut |_| bound.push(path.clone())),
        };
        for (step, member) in members {
            path.push(step);
            self.bound_paths(member, path, bound);
            path.pop();
        }
    }

    /// The value of a call of a named function that passes no state on.
    pub fn lending_call(&mut self, expr: &'a Expr, call: &'a Call) -> Value {
        // An `Opt` may point into an argument. A copy of it does not.
        let gains =
            |part: &Part| self.sight(expr, call, part, true) != self.sight(expr, call, part, false);
        let mut held = call.args.iter().filter_map(|arg| self.held(arg, &[]));
        let copies = library_kind(&expr.ty) == Some(abi::Kind::Opt)
            && held.any(|(parts, _)| parts.iter().any(gains));
        let args = (0..call.args.len()).map(|at| self.argument(expr, call, at, copies));
        let args: Vec<Value> = args.collect();
        self.mark_line(expr.span);
        self.move_to(expr);
        let result = self.invoke(&call.callee, &args, &expr.ty);
        match copies {
            true => self.copy_option(result),
            false => result,
        }
    }

    /// The same `Opt`, in memory of its own.
    pub fn copy_option(&mut self, option: Value) -> Value {
        let copy = self.var_with(Kind::Word, NONE);
        self.when(option, |this| {
            let payload = this.word(Op::Load(option, PAYLOAD));
            let some = this.some(payload);
            this.assign(copy, some);
        });
        Value::Var(copy)
    }

    /// An argument of a named function. It shares only the parts that the call may keep.
    pub(super) fn argument(
        &mut self,
        expr: &'a Expr,
        call: &'a Call,
        at: usize,
        copies_option: bool,
    ) -> Value {
        let arg = &call.args[at];
        let later: Vec<_> = call.args[at + 1..].iter().collect();
        match self.held(arg, &later) {
            Some((_, around)) if !self.may_change(expr, around) => {
                self.lend(arg, &later, |this, part| {
                    this.sight(expr, call, part, copies_option)
                })
            }
            _ => self.value(arg),
        }
    }

    /// How much a call may keep of a part of an argument.
    fn sight(&self, expr: &Expr, call: &Call, part: &Part, copies_option: bool) -> Sight {
        let keeps = |ty: &Ty| self.may_keep(expr, call, ty, copies_option);
        if keeps(&part.ty) {
            return Sight::Whole;
        }
        let Some(element) = part
            .ty
            .args()
            .last()
            .filter(|_| self.world.is_nested(&part.ty))
        else {
            return Sight::Nothing;
        };
        let contents = self.world.contents(element);
        let mut inner = contents.library_types.iter().filter(|it| is_collection(it));
        match contents.function || inner.any(keeps) {
            true => Sight::Elements,
            false => Sight::Nothing,
        }
    }

    fn may_change(&self, call: &Expr, parts: PartSet) -> bool {
        self.scope.ownership.plan.captured & parts != 0 && may_run_closures(self.world, call)
    }

    /// Whether anything may still refer to a collection of type `ty` after the call. There are no
    /// global variables, so it could get out only in the result, in an effect, or through a
    /// closure or channel among the arguments.
    fn may_keep(&self, expr: &Expr, call: &Call, ty: &Ty, copies_option: bool) -> bool {
        let Some(signature) = self.world.signature(&call.callee) else {
            return true;
        };
        // Appending to text takes bytes of its buffer, even if the result is dropped.
        if *ty == Ty::Str || library_kind(ty) == Some(abi::Kind::StrBuf) {
            return true;
        }
        let opaque = self.scope.ownership.opaque_parameters;
        let is_open = |it: &Contents| it.function || it.type_parameter && !opaque;
        let refers = |holder: &Ty| {
            let is_opt = library_kind(holder) == Some(abi::Kind::Opt);
            holder == ty || is_opt && ty.args().contains(&holder.args()[0])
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
            Effect::Fail(error) => match &call.callee {
                Callee::Function { types, .. } => may_hold(&error.substituted(types)),
                _ => self.world.may_hold_code(error) || may_hold(error),
            },
            _ => true,
        };
        let result = match copies_option {
            true => &expr.ty.args()[0],
            false => &expr.ty,
        };
        may_hold(result)
            || call.args.iter().any(is_outlet)
            || signature.row.effects.iter().any(leaks)
    }
}

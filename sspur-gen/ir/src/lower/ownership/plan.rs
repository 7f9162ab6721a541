//! Which parts of a body's locals are followed, and which uses may move them.

use super::convention::Convention;
use super::early::EarlyRead;
use super::forms::Spot;
use super::parts::{Part, Parts, Path};
use super::sites::Site;
use super::vacancies::{Vacancies, find_vacancies};
use crate::lower::analysis::Usage;
use crate::lower::tree;
use crate::lower::world::World;
use rustc_hash::FxHashMap;
use sspur_check::hir::{Callee, Expr, ExprKind, Local, LocalId, Pattern, Source, Step, Update};
use sspur_check::ty::Ty;
use std::rc::Rc;

/// Parts of locals, one bit for each. A body's further parts are never changed in place.
pub type PartSet = u128;

#[derive(Default)]
pub struct Plan<'a> {
    /// The bit of each local's first part, and its parts.
    followed: FxHashMap<LocalId, (u32, Parts)>,
    /// Whether the elements of any of those parts have parts.
    pub is_nested: bool,
    pub vacancies: Vacancies<'a>,
    /// The local functions and named lambdas that take state words.
    pub callees: FxHashMap<LocalId, Rc<Convention>>,
    /// The parts of variables that closures can reach.
    pub captured: PartSet,
    /// What each use may move. The key is the expression of a [`Spot`] or a [`Site`], or an assignment to a path.
    pub moves: FxHashMap<*const Expr, PartSet>,
    /// The parts that some use may move. The others need no state.
    pub moved: PartSet,
    pub early: Vec<EarlyRead<'a>>,
}

impl<'a> Plan<'a> {
    /// A plan that moves nothing yet. Variables come first, as they gain the most.
    pub fn following(
        world: &World,
        (locals, usages): (&[Local], &[Usage]),
        body: &'a Expr,
        returns: bool,
    ) -> Self {
        let mut plan = Plan::default();
        for (id, (local, usage)) in (0..).zip(locals.iter().zip(usages)) {
            if let (Ty::Function(ty), true) = (&local.ty, usage.is_only_called()) {
                let convention = world.convention_of(ty.params.iter(), &ty.result);
                if convention.words() > 0 {
                    plan.callees.insert(LocalId(id), Rc::new(convention));
                }
            }
        }
        let returns = returns || !plan.callees.is_empty();
        let mut next = 0;
        for variables in [true, false] {
            for (id, (local, usage)) in (0..).zip(locals.iter().zip(usages)) {
                // A closure keeps its own copy of anything but a `var`.
                if (local.mutable || usage.accumulates) != variables
                    || usage.captured && !local.mutable
                {
                    continue;
                }
                let parts = match local.ty {
                    Ty::Str if variables => Parts::from([Part {
                        path: Path::new(),
                        ty: Ty::Str,
                    }]),
                    _ => world.parts(&local.ty),
                };
                let count = parts.len() as u32;
                if count > 0 && next + count <= PartSet::BITS {
                    plan.is_nested |= parts.iter().any(|part| world.is_nested(&part.ty));
                    plan.followed.insert(LocalId(id), (next, parts));
                    next += count;
                }
            }
            // A state is of use only if it ends in a variable or in the result.
            if next == 0 && !returns {
                break;
            }
        }
        if plan.is_nested {
            plan.vacancies = find_vacancies(world, (locals, usages), &plan, body, next);
        }
        let followed = plan.followed.keys();
        let captured = followed.filter(|local| usages[local.0 as usize].captured);
        plan.captured = captured.fold(0, |set, local| set | plan.under(*local, &[]));
        plan
    }

    pub fn callee(&self, function: &Expr) -> Option<Rc<Convention>> {
        match &function.kind {
            ExprKind::Local(local) => self.callees.get(local).cloned(),
            _ => None,
        }
    }

    pub fn has_nested(&self, world: &World, local: LocalId) -> bool {
        self.parts(local).any(|(_, part)| world.is_nested(&part.ty))
    }

    /// The site that `expr` is, if anything in its collection may be moved out.
    pub fn vacating(&self, world: &World, expr: &'a Expr) -> Option<Site<'a>> {
        if self.vacancies.is_empty() {
            return None;
        }
        let site = Site::of(world, expr)?;
        (self.vacancies.under(site.spot.local, &site.spot.path) != 0).then_some(site)
    }

    /// The parts that must be as they were when `site` is read.
    pub fn read_by(&self, site: &Site) -> PartSet {
        let path = self.vacancies.path_of(site);
        self.outermost(&site.spot) | self.vacancies.met_by(site.spot.local, &path)
    }

    /// The parts of a spot, without those inside their elements.
    pub fn outermost(&self, spot: &Spot) -> PartSet {
        self.under(spot.local, &spot.path) & !self.vacancies.under(spot.local, &spot.path)
    }

    pub fn is_empty(&self) -> bool {
        self.followed.is_empty()
    }

    /// The parts of `local`, each with its bit.
    pub fn parts(&self, local: LocalId) -> impl Iterator<Item = (PartSet, &Part)> {
        let followed = self.followed.get(&local).into_iter();
        followed.flat_map(|(first, parts)| (*first..).map(|bit| 1 << bit).zip(parts.iter()))
    }

    /// The parts of `local` at or below `path`.
    pub fn under(&self, local: LocalId, path: &[u32]) -> PartSet {
        self.parts(local)
            .filter(|(_, part)| part.path.starts_with(path))
            .fold(self.vacancies.under(local, path), |set, (bit, _)| set | bit)
    }

    pub fn is_moved(&self, local: LocalId, path: &[u32]) -> bool {
        self.under(local, path) & self.moved != 0
    }

    pub fn binds_moved(&self, pattern: &Pattern) -> bool {
        let mut found = false;
        if self.moved != 0 {
            tree::bindings(pattern, &mut |local| found |= self.is_moved(local, &[]));
        }
        found
    }

    /// The parts of `spot` that are still there after these updates of it.
    pub fn surviving(&self, spot: &Spot, updates: &[Update]) -> PartSet {
        self.under(spot.local, &spot.path) & !self.replaced(spot.local, &spot.path, updates)
    }

    /// The parts that these updates of what lies at `path` put others in place of.
    pub fn replaced(&self, local: LocalId, path: &[u32], updates: &[Update]) -> PartSet {
        let replaced = updates.iter().map(|update| {
            let fields = super::leading_fields(update);
            match fields.len() == update.path.len() {
                true => self.under(local, &[path, &fields].concat()),
                false => self.vacancies.filled_by(&update.value),
            }
        });
        replaced.fold(0, |set, it| set | it)
    }

    /// Whether evaluating `expr` may change or move any of `parts`, which belong to `local`.
    pub fn is_disturbed_by(
        &self,
        world: &World,
        expr: &Expr,
        local: LocalId,
        parts: PartSet,
    ) -> bool {
        tree::contains(expr, &|inner| {
            let moved = self.moves.get(&std::ptr::from_ref(inner));
            matches!(inner.kind, ExprKind::Assign(target, _)
                if target == local || self.vacancies.keyed_by(target, |_| true) & parts != 0)
                || moved.is_some_and(|moved| moved & parts != 0)
                || self.captured & parts != 0 && may_run_closures(world, inner)
        })
    }
}

/// Whether `expr` itself, its operands aside, may be left by an error or by a handler.
pub fn may_unwind(world: &World, expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Call(call) => match &call.callee {
            Callee::Builtin { id, .. } => sspur_library::get(*id).unwinds(),
            callee => world.signature(callee).is_none_or(|it| it.row.may_unwind()),
        },
        For(each) => each.over != Source::List,
        Apply(..) | Raise(_) | Resume(_) | Handle(_) | Par(_) => true,
        _ => false,
    }
}

/// Whether `expr` itself may let a closure run. Any code that is given a value may call a closure
/// in it: a function, an impl behind an operator or a display, or the clause of a field.
pub fn may_run_closures(world: &World, expr: &Expr) -> bool {
    use ExprKind::*;
    let passes_operands = match &expr.kind {
        Call(call) => !tree::builtin(call).is_some_and(|row| row.owned || row.borrows),
        Binary(..) | Negate(_) | Text(_) | With(..) => true,
        Construct { .. } => matches!(expr.ty, Ty::Named(..)),
        Assign(_, update) => matches!(update.path.last(), Some(Step::Field(_))),
        _ => false,
    };
    let mut found = may_unwind(world, expr);
    if passes_operands {
        tree::children(expr, &mut |operand| {
            found = found || world.may_hold_code(&operand.ty);
        });
    }
    found
}

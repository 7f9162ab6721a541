//! Which parts of a body's locals are followed, and which uses may move them.

use super::early::EarlyRead;
use super::forms::Spot;
use super::parts::{Part, Parts, Path};
use crate::lower::analysis::Usage;
use crate::lower::tree;
use crate::lower::world::World;
use rustc_hash::FxHashMap;
use sspur_check::hir::{Callee, Expr, ExprKind, Local, LocalId, Pattern, Source, Step, Update};
use sspur_check::ty::Ty;

/// Parts of locals, one bit for each. A body's further parts are never changed in place.
pub type PartSet = u128;

#[derive(Default)]
pub struct Plan<'a> {
    /// The bit of each local's first part, and its parts.
    followed: FxHashMap<LocalId, (u32, Parts)>,
    /// The parts of variables that closures can reach.
    pub captured: PartSet,
    /// What each use may move. The key is a [`Spot`]'s expression, or an assignment to a path.
    pub moves: FxHashMap<*const Expr, PartSet>,
    /// The parts that some use may move. The others need no state.
    pub moved: PartSet,
    pub early: Vec<EarlyRead<'a>>,
}

impl Plan<'_> {
    /// A plan that moves nothing yet. Variables come first, as they gain the most.
    pub fn following(world: &World, locals: &[Local], usages: &[Usage], returns: bool) -> Self {
        let mut plan = Plan::default();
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
                    plan.followed.insert(LocalId(id), (next, parts));
                    next += count;
                    if usage.captured {
                        plan.captured |= plan.under(LocalId(id), &[]);
                    }
                }
            }
            // A state is of use only if it ends in a variable or in the result.
            if next == 0 && !returns {
                break;
            }
        }
        plan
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
            .fold(0, |set, (bit, _)| set | bit)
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
        let replaces = |update: &&Update| {
            let mut steps = update.path.iter();
            steps.all(|step| matches!(step, Step::Field(_)))
        };
        let replaced = updates.iter().filter(replaces).map(|update| {
            let path = [&spot.path[..], &super::leading_fields(update)].concat();
            self.under(spot.local, &path)
        });
        replaced.fold(self.under(spot.local, &spot.path), |set, it| set & !it)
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
            matches!(inner.kind, ExprKind::Assign(target, _) if target == local)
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
            Callee::Function { name, .. } => world.function(name).row.may_unwind(),
            Callee::Builtin { id, .. } => sspur_library::get(*id).unwinds(),
            Callee::Method { .. } | Callee::Operation(_) => true,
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

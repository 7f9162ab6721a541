//! The inference variables of one definition, and their unification.
//!
//! A type variable is bound once. A row variable is a set of effects. While it is *open*, it grows
//! to include any effect that is required to be in it. It is *sealed*, and stops growing, as soon
//! as a decision depends on what it contains.

mod zonk;

pub(crate) use zonk::Zonker;

use crate::types::{Effect, FunctionTy, MAX_TYPE_SIZE, Row, Ty, TypeFolder};
use sspur_counters::count;
use std::cell::Cell;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct InferenceTable {
    types: Vec<TypeVariable>,
    rows: Vec<RowVariable>,
    trail: Vec<Change>,
    /// How many more parts the current walk over a type may visit.
    fuel: Cell<u32>,
    too_large: Cell<bool>,
}

struct TypeVariable {
    value: Option<Ty>,
    /// The rank of union-find, which keeps chains of variables short.
    rank: u8,
    /// The size of `value`, if it contained no unbound variable when this one was bound. The occurs
    /// check can then skip it.
    complete: Option<u32>,
}

struct RowVariable {
    effects: Vec<Effect>,
    open: bool,
}

enum Change {
    Bound(u32),
    Grew(u32),
    Sealed(u32),
}

/// How the rows inside two types must relate.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Within,
    Equal,
    Ignored,
}

impl InferenceTable {
    pub fn clear(&mut self) {
        self.types.clear();
        self.rows.clear();
        self.trail.clear();
        self.too_large.set(false);
    }

    /// Whether some type passed [`MAX_TYPE_SIZE`], after which every answer is arbitrary.
    pub fn too_large(&self) -> bool {
        self.too_large.get()
    }

    /// Treats the definition as one with a type past the limit.
    pub fn mark_too_large(&self) {
        self.too_large.set(true);
    }

    /// Starts a walk over a type.
    fn refuel(&self) {
        self.fuel
            .set(if self.too_large() { 0 } else { MAX_TYPE_SIZE });
    }

    /// Counts one part of a type, and says whether the walk may go on.
    fn spend(&self) -> bool {
        count!("check.type_parts");
        self.charge(1)
    }

    fn charge(&self, parts: u32) -> bool {
        match self.fuel.get().checked_sub(parts) {
            Some(left) => self.fuel.set(left),
            None => self.too_large.set(true),
        }
        !self.too_large()
    }

    pub fn fresh(&mut self) -> Ty {
        self.types.push(TypeVariable {
            value: None,
            rank: 0,
            complete: None,
        });
        Ty::Unknown(self.types.len() as u32 - 1)
    }

    pub fn fresh_row(&mut self) -> Row {
        self.rows.push(RowVariable {
            effects: Vec::new(),
            open: true,
        });
        Row {
            effects: vec![Effect::Unknown(self.rows.len() as u32 - 1)],
        }
    }

    /// Follows bound variables at the top of `ty`. Variables inside it are left as they are.
    pub fn shallow<'t>(&'t self, mut ty: &'t Ty) -> &'t Ty {
        while let Ty::Unknown(id) = ty {
            match self.types.get(*id as usize) {
                Some(TypeVariable {
                    value: Some(value), ..
                }) => ty = value,
                _ => break,
            }
        }
        ty
    }

    pub fn is_unbound(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty), Ty::Unknown(id) if *id != u32::MAX)
    }

    /// Binds variables so that a value of type `actual` can be used as an `expected`. The two may
    /// differ in that `actual` has fewer effects. On failure, nothing is changed.
    pub fn subtype(&mut self, actual: &Ty, expected: &Ty) -> bool {
        self.attempt(|this| this.relate(actual, expected, Rows::Within))
    }

    /// Makes the two types the same, or changes nothing and fails.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        self.attempt(|this| this.relate(a, b, Rows::Equal))
    }

    /// As [`Self::unify`], but leaves rows to be compared later.
    pub fn unify_shapes(&mut self, a: &Ty, b: &Ty) -> bool {
        self.attempt(|this| this.relate(a, b, Rows::Ignored))
    }

    /// Whether [`Self::unify_shapes`] would succeed.
    pub fn could_unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let mark = self.trail.len();
        let unified = self.unify_shapes(a, b);
        self.undo(mark);
        unified
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) -> bool {
        count!("check.unifications");
        self.refuel();
        self.nested_attempt(change)
    }

    fn nested_attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) -> bool {
        let mark = self.trail.len();
        let succeeded = change(self);
        if !succeeded {
            self.undo(mark);
        }
        succeeded
    }

    fn undo(&mut self, mark: usize) {
        for change in self.trail.drain(mark..).rev() {
            match change {
                Change::Bound(id) => {
                    let unknown = &mut self.types[id as usize];
                    (unknown.value, unknown.complete) = (None, None);
                }
                Change::Grew(id) => drop(self.rows[id as usize].effects.pop()),
                Change::Sealed(id) => self.rows[id as usize].open = true,
            }
        }
    }

    fn relate(&mut self, actual: &Ty, expected: &Ty, rows: Rows) -> bool {
        if !self.spend() {
            return true;
        }
        let exact = if rows == Rows::Within {
            Rows::Equal
        } else {
            rows
        };
        let (a, b, rows) = match (self.shallow(actual), self.shallow(expected)) {
            (Ty::Int, Ty::Int)
            | (Ty::F64, Ty::F64)
            | (Ty::Bool, Ty::Bool)
            | (Ty::Str, Ty::Str)
            | (Ty::Unit, Ty::Unit) => {
                return true;
            }
            (Ty::Param(a), Ty::Param(b)) => return a == b,
            (&Ty::Unknown(a), &Ty::Unknown(b)) => {
                self.merge(a, b);
                return true;
            }
            (&Ty::Unknown(id), known) | (known, &Ty::Unknown(id)) => {
                let known = known.clone();
                return self.bind(id, known);
            }
            (Ty::Function(a), Ty::Function(b)) => {
                let (a, b) = (a.clone(), b.clone());
                return self.relate_functions(&a, &b, rows);
            }
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() == b.len() => (a, b, rows),
            // A channel is both written and read, and a program's type may hold a function that
            // takes its type argument. So the arguments of both must be equal, rows included.
            (Ty::Library(m, a), Ty::Library(n, b)) if m == n => {
                (a, b, if m == "Chan" { exact } else { rows })
            }
            (Ty::Named(m, a), Ty::Named(n, b)) if m == n => (a, b, exact),
            _ => return false,
        };
        if a.is_empty() || Arc::ptr_eq(a, b) {
            return true;
        }
        let (a, b) = (a.clone(), b.clone());
        self.relate_all(&a, &b, rows)
    }

    fn relate_all(&mut self, actual: &[Ty], expected: &[Ty], rows: Rows) -> bool {
        actual
            .iter()
            .zip(expected)
            .all(|(a, b)| self.relate(a, b, rows))
    }

    fn relate_functions(&mut self, actual: &FunctionTy, expected: &FunctionTy, rows: Rows) -> bool {
        actual.params.len() == expected.params.len()
            && self.relate_all(&expected.params, &actual.params, rows)
            && self.relate(&actual.result, &expected.result, rows)
            && (rows == Rows::Ignored || self.first_excess(&actual.row, &expected.row).is_none())
            && (rows != Rows::Equal || self.first_excess(&expected.row, &actual.row).is_none())
    }

    fn merge(&mut self, a: u32, b: u32) {
        if a == b {
            return;
        }
        let rank = |id: u32| {
            self.types
                .get(id as usize)
                .map_or(u8::MAX, |unknown| unknown.rank)
        };
        let (from, to) = if rank(a) <= rank(b) { (a, b) } else { (b, a) };
        if rank(from) == rank(to) {
            self.types[to as usize].rank = rank(to).saturating_add(1).min(u8::MAX - 1);
        }
        self.set(from, Ty::Unknown(to));
    }

    fn set(&mut self, id: u32, value: Ty) {
        self.types[id as usize].value = Some(value);
        self.trail.push(Change::Bound(id));
    }

    fn bind(&mut self, id: u32, value: Ty) -> bool {
        if id == u32::MAX {
            self.poison(&value);
            return true;
        }
        let (fuel, mut complete) = (self.fuel.get(), true);
        if self.occurs(id, &value, &mut complete) {
            return self.too_large();
        }
        self.set(id, value);
        self.types[id as usize].complete = complete.then_some(fuel - self.fuel.get());
        true
    }

    /// Binds the variables in `ty` to the error type. Only an expression with an error could have
    /// told what they are, so they should cause no errors of their own.
    fn poison(&mut self, ty: &Ty) {
        match self.shallow(ty).clone() {
            _ if !self.spend() => {}
            Ty::Unknown(id) => self.merge(id, u32::MAX),
            Ty::Function(function) => function
                .params
                .iter()
                .chain([&function.result])
                .for_each(|ty| self.poison(ty)),
            other => other.args().iter().for_each(|ty| self.poison(ty)),
        }
    }

    /// The occurs check: whether the variable `id` is inside `ty`. Also clears `complete` if `ty`
    /// contains any unbound variable.
    fn occurs(&self, id: u32, ty: &Ty, complete: &mut bool) -> bool {
        ty.any(&mut |part| {
            if !self.spend() {
                return true;
            }
            let &Ty::Unknown(inner) = part else {
                return false;
            };
            let inner = self.types.get(inner as usize);
            if let Some(parts) = inner.and_then(|inner| inner.complete) {
                return !self.charge(parts);
            }
            match self.shallow(part) {
                Ty::Unknown(other) => {
                    *complete = false;
                    *other == id
                }
                known => self.occurs(id, known, complete),
            }
        })
    }

    /// The effects of `row` as known so far, with an [`Effect::Unknown`] for each open part.
    pub fn flatten(&self, row: &Row) -> Vec<Effect> {
        let mut flat = Row::default();
        self.flatten_into(&row.effects, &mut flat, &mut Vec::new());
        flat.effects
    }

    fn flatten_into(&self, effects: &[Effect], flat: &mut Row, seen: &mut Vec<u32>) {
        for effect in effects {
            let &Effect::Unknown(id) = effect else {
                flat.add(effect.clone());
                continue;
            };
            let unknown = &self.rows[id as usize];
            if !unknown.effects.is_empty() && !seen.contains(&id) {
                seen.push(id);
                self.flatten_into(&unknown.effects, flat, seen);
            }
            if unknown.open {
                flat.add(effect.clone());
            }
        }
    }

    /// Stops a row variable from growing. Other effects are left alone.
    pub fn seal(&mut self, effect: &Effect) {
        if let &Effect::Unknown(id) = effect
            && std::mem::take(&mut self.rows[id as usize].open)
        {
            self.trail.push(Change::Sealed(id));
        }
    }

    /// Requires each effect of `actual` to be in `allowed`, and returns the first that cannot be.
    pub fn excess(&mut self, actual: &Row, allowed: &Row) -> Option<Effect> {
        self.refuel();
        self.first_excess(actual, allowed)
    }

    fn first_excess(&mut self, actual: &Row, allowed: &Row) -> Option<Effect> {
        if actual.effects.is_empty() {
            return None;
        }
        let allowed = self.flatten(allowed);
        let open = allowed.iter().rev().find_map(|effect| match effect {
            Effect::Unknown(id) => Some(*id),
            _ => None,
        });
        for effect in self.flatten(actual) {
            if self.position(&effect, &allowed).is_some() {
                continue;
            }
            match open {
                Some(id) => {
                    self.rows[id as usize].effects.push(effect);
                    self.trail.push(Change::Grew(id));
                }
                None if matches!(effect, Effect::Unknown(_)) => self.seal(&effect),
                None => return Some(effect),
            }
        }
        None
    }

    /// The position of `effect` in `effects`. If there is no exact match, it binds variables in
    /// their type arguments to make one.
    pub fn find_effect(&mut self, effect: &Effect, effects: &[Effect]) -> Option<usize> {
        self.refuel();
        self.position(effect, effects)
    }

    fn position(&mut self, effect: &Effect, effects: &[Effect]) -> Option<usize> {
        count!("check.effects_compared", effects.len());
        let zonked = Zonker::keeping_variables(self).effect(effect);
        let fuel = self.fuel.get();
        let mut matches = |other: &Effect, may_bind: bool| {
            self.fuel.set(fuel);
            let mark = self.trail.len();
            zonked.same_kind(other)
                && self.nested_attempt(|this| {
                    this.relate_all(zonked.args(), other.args(), Rows::Equal)
                        && (may_bind || this.trail.len() == mark)
                })
        };
        let exact = effects.iter().position(|other| matches(other, false));
        exact.or_else(|| effects.iter().position(|other| matches(other, true)))
    }
}

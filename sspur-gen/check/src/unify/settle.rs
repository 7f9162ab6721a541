//! Puts what is known of the unknowns into types.

use super::Unknowns;
use crate::rewrite::{ERROR, Rewrite};
use crate::ty::{Effect, Row, Ty};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A type of fewer parts is settled again sooner than it is looked up.
const WORTH_REMEMBERING: u32 = 8;

impl Unknowns {
    /// `ty` with all that is known put in.
    pub fn known(&self, ty: &Ty) -> Ty {
        self.refuel();
        Settle::keeping_unknowns(self).apply(ty)
    }

    pub fn known_effect(&self, effect: &Effect) -> Effect {
        self.refuel();
        Settle::keeping_unknowns(self).effect(effect)
    }

    /// For when nothing more will be learnt.
    pub fn finished(&self) -> Settle<'_> {
        Settle {
            last: true,
            ..Settle::keeping_unknowns(self)
        }
    }
}

pub(crate) struct Settle<'a> {
    unknowns: &'a Unknowns,
    /// Whether an unknown that is still open becomes `Unit`.
    last: bool,
    /// Type arguments, by address. The type of each level of a nested value holds all those below it.
    settled: FxHashMap<*const Ty, Settled>,
}

struct Settled {
    /// Keeps the address from being used again.
    _before: Arc<[Ty]>,
    after: Option<Arc<[Ty]>>,
    parts: u32,
}

impl<'a> Settle<'a> {
    pub(super) fn keeping_unknowns(unknowns: &'a Unknowns) -> Self {
        Settle {
            unknowns,
            last: false,
            settled: FxHashMap::default(),
        }
    }

    pub fn too_large(&self) -> bool {
        self.unknowns.too_large()
    }

    pub fn settle(&mut self, ty: &mut Ty) {
        self.unknowns.refuel();
        if let Some(settled) = self.ty(ty) {
            *ty = settled;
        }
    }
}

impl Rewrite for Settle<'_> {
    fn ty(&mut self, ty: &Ty) -> Option<Ty> {
        if !self.unknowns.spend() {
            return Some(ERROR);
        }
        let Ty::Unknown(_) = ty else {
            return self.parts(ty);
        };
        Some(match self.unknowns.head(ty) {
            Ty::Unknown(_) if self.last => Ty::Unit,
            known => self.parts(known).unwrap_or_else(|| known.clone()),
        })
    }

    fn args(&mut self, args: &Arc<[Ty]>) -> Option<Arc<[Ty]>> {
        if let Some(settled) = self.settled.get(&args.as_ptr())
            && self.unknowns.charge(settled.parts)
        {
            return settled.after.clone();
        }
        let fuel = self.unknowns.fuel.get();
        let after = self.each(args).map(Arc::from);
        let parts = fuel - self.unknowns.fuel.get();
        if parts >= WORTH_REMEMBERING {
            let settled = Settled {
                _before: args.clone(),
                after: after.clone(),
                parts,
            };
            self.settled.insert(args.as_ptr(), settled);
        }
        after
    }

    fn row(&mut self, row: &Row) -> Row {
        let mut settled = Row::default();
        for effect in self.unknowns.flatten(row) {
            if !(self.last && matches!(effect, Effect::Unknown(_))) {
                settled.add(self.effect(&effect));
            }
        }
        settled
    }
}

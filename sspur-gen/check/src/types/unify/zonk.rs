//! Zonking: replacing each bound inference variable in a type by what it is bound to.

use super::InferenceTable;
use crate::types::{ERROR, Effect, Row, Ty, TypeFolder};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A smaller type is quicker to zonk again than to look up.
const WORTH_REMEMBERING: u32 = 8;

impl InferenceTable {
    /// `ty` with every bound variable replaced, at any depth.
    pub fn zonk(&self, ty: &Ty) -> Ty {
        self.refuel();
        Zonker::keeping_variables(self).apply(ty)
    }

    pub fn zonk_effect(&self, effect: &Effect) -> Effect {
        self.refuel();
        Zonker::keeping_variables(self).effect(effect)
    }

    /// A zonker for the end of a definition, which turns unbound variables into `Unit`.
    pub fn final_zonker(&self) -> Zonker<'_> {
        Zonker {
            last: true,
            ..Zonker::keeping_variables(self)
        }
    }
}

pub(crate) struct Zonker<'a> {
    table: &'a InferenceTable,
    /// Whether an unbound variable becomes `Unit`.
    last: bool,
    /// The lists of type arguments zonked so far, by address. In a nested value, the type of each
    /// level contains the types of all levels below it, so without this the work would be
    /// quadratic.
    zonked: FxHashMap<*const Ty, Zonked>,
}

struct Zonked {
    /// Keeps the address from being used again.
    _before: Arc<[Ty]>,
    after: Option<Arc<[Ty]>>,
    parts: u32,
}

impl<'a> Zonker<'a> {
    pub(super) fn keeping_variables(table: &'a InferenceTable) -> Self {
        Zonker {
            table,
            last: false,
            zonked: FxHashMap::default(),
        }
    }

    pub fn too_large(&self) -> bool {
        self.table.too_large()
    }

    pub fn zonk_in_place(&mut self, ty: &mut Ty) {
        self.table.refuel();
        if let Some(zonked) = self.ty(ty) {
            *ty = zonked;
        }
    }
}

impl TypeFolder for Zonker<'_> {
    fn ty(&mut self, ty: &Ty) -> Option<Ty> {
        if !self.table.spend() {
            return Some(ERROR);
        }
        let Ty::Unknown(_) = ty else {
            return self.parts(ty);
        };
        Some(match self.table.shallow(ty) {
            Ty::Unknown(_) if self.last => Ty::Unit,
            known => self.parts(known).unwrap_or_else(|| known.clone()),
        })
    }

    fn args(&mut self, args: &Arc<[Ty]>) -> Option<Arc<[Ty]>> {
        if let Some(zonked) = self.zonked.get(&args.as_ptr())
            && self.table.charge(zonked.parts)
        {
            return zonked.after.clone();
        }
        let fuel = self.table.fuel.get();
        let after = self.each(args).map(Arc::from);
        let parts = fuel - self.table.fuel.get();
        if parts >= WORTH_REMEMBERING {
            let zonked = Zonked {
                _before: args.clone(),
                after: after.clone(),
                parts,
            };
            self.zonked.insert(args.as_ptr(), zonked);
        }
        after
    }

    fn row(&mut self, row: &Row) -> Row {
        let mut zonked = Row::default();
        for effect in self.table.flatten(row) {
            if !(self.last && matches!(effect, Effect::Unknown(_))) {
                zonked.add(self.effect(&effect));
            }
        }
        zonked
    }
}

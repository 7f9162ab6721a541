//! Transforms types, sharing every part that does not change. Substitution is one such transform.

use crate::types::{Effect, RefinedTy, Row, Ty};
use std::sync::Arc;

/// A change to a type. Each method gives `None` for no change.
pub(crate) trait TypeFolder {
    fn ty(&mut self, ty: &Ty) -> Option<Ty>;

    fn row(&mut self, row: &Row) -> Row;

    fn apply(&mut self, ty: &Ty) -> Ty {
        self.ty(ty).unwrap_or_else(|| ty.clone())
    }

    fn each(&mut self, types: &[Ty]) -> Option<Vec<Ty>> {
        let (at, changed) = types
            .iter()
            .enumerate()
            .find_map(|(at, ty)| Some((at, self.ty(ty)?)))?;
        let mut all = Vec::with_capacity(types.len());
        all.extend_from_slice(&types[..at]);
        all.push(changed);
        all.extend(types[at + 1..].iter().map(|ty| self.apply(ty)));
        Some(all)
    }

    fn args(&mut self, args: &Arc<[Ty]>) -> Option<Arc<[Ty]>> {
        self.each(args).map(Arc::from)
    }

    fn effect(&mut self, effect: &Effect) -> Effect {
        match effect {
            Effect::Fail(ty) => Effect::Fail(self.apply(ty)),
            Effect::Yield(ty) => Effect::Yield(self.apply(ty)),
            Effect::Declared(name, args) => {
                Effect::Declared(name.clone(), args.iter().map(|ty| self.apply(ty)).collect())
            }
            other => other.clone(),
        }
    }

    /// Rewrites what is directly inside `ty`.
    fn parts(&mut self, ty: &Ty) -> Option<Ty> {
        Some(match ty {
            Ty::Tuple(parts) => Ty::Tuple(self.args(parts)?),
            Ty::Library(name, args) => {
                let args = self.args(args)?;
                Ty::Library(name.clone(), args)
            }
            Ty::Named(name, args) => {
                let args = self.args(args)?;
                Ty::Named(name.clone(), args)
            }
            Ty::Function(function) => {
                let (params, result) = (self.each(&function.params), self.ty(&function.result));
                if params.is_none() && result.is_none() && function.row.effects.is_empty() {
                    return None;
                }
                Ty::function(
                    params.unwrap_or_else(|| function.params.clone()),
                    result.unwrap_or_else(|| function.result.clone()),
                    self.row(&function.row),
                )
            }
            Ty::Refined(refined) => Ty::Refined(Arc::new(RefinedTy {
                alias: refined.alias.clone(),
                args: refined.args.iter().map(|ty| self.apply(ty)).collect(),
                base: self.apply(&refined.base),
                indirect: refined.indirect,
            })),
            Ty::Row(row) => Ty::Row(self.row(row)),
            _ => return None,
        })
    }
}

/// Puts arguments in for type and row parameters. A parameter with no argument stays.
pub(crate) struct Substitution<'a> {
    pub types: &'a [Ty],
    pub rows: &'a [Row],
    pub keep_refined: bool,
}

impl<'a> Substitution<'a> {
    pub fn of(types: &'a [Ty]) -> Self {
        Substitution {
            types,
            rows: &[],
            keep_refined: false,
        }
    }
}

impl TypeFolder for Substitution<'_> {
    fn ty(&mut self, ty: &Ty) -> Option<Ty> {
        match ty {
            Ty::Param(index) => self.types.get(*index as usize).cloned(),
            Ty::Refined(refined) if !self.keep_refined => Some(self.apply(&refined.base)),
            other => self.parts(other),
        }
    }

    fn row(&mut self, row: &Row) -> Row {
        let mut result = Row::default();
        for effect in &row.effects {
            match effect {
                Effect::Param(index) if (*index as usize) < self.rows.len() => {
                    for effect in &self.rows[*index as usize].effects {
                        result.add(effect.clone());
                    }
                }
                other => result.add(self.effect(other)),
            }
        }
        result
    }
}

impl Ty {
    /// This type as expressions have it: with no refined alias at any depth.
    pub fn unrefined(&self) -> Ty {
        Substitution::of(&[]).apply(self)
    }

    /// This type with `args` in place of its parameters. `args` are in the order of
    /// [`crate::hir::Callee`].
    pub fn substituted(&self, args: &[Ty]) -> Ty {
        let rows = args.iter().rev().map_while(|arg| match arg {
            Ty::Row(row) => Some(row.clone()),
            _ => None,
        });
        let mut substitution = Substitution {
            types: args,
            rows: &rows.collect::<Vec<_>>(),
            keep_refined: true,
        };
        substitution.apply(self)
    }
}

//! Builds types from types: constructors, and substitution that shares whatever it leaves alone.

use crate::ty::{Effect, FunctionTy, Name, RefinedTy, Row, Ty};
use smol_str::SmolStr;
use std::sync::Arc;

/// The most parts that one type may have. Each `x = (x, x)` doubles a type, so without a limit a
/// few lines would take for ever to check.
pub const MAX_TYPE_SIZE: u32 = 10_000;

/// The type of something already reported as wrong. It fits everything.
pub(crate) const ERROR: Ty = Ty::Unknown(u32::MAX);

impl Ty {
    pub(crate) fn library<const N: usize>(name: &'static str, args: [Ty; N]) -> Ty {
        Ty::Library(SmolStr::new_static(name), Arc::new(args))
    }

    pub(crate) fn list(element: Ty) -> Ty {
        Ty::library("List", [element])
    }

    pub(crate) fn function(params: Vec<Ty>, result: Ty, row: Row) -> Ty {
        Ty::Function(Arc::new(FunctionTy {
            params,
            result,
            row,
        }))
    }

    /// The arguments, if this is the library type of that name.
    pub(crate) fn args_of(&self, library_type: &str) -> Option<&[Ty]> {
        match self {
            Ty::Library(name, args) if name == library_type => Some(args),
            _ => None,
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        matches!(self, Ty::Unknown(u32::MAX))
    }

    /// This type as expressions have it: with no refined alias at any depth.
    pub fn unrefined(&self) -> Ty {
        Substitution::of(&[]).apply(self)
    }

    /// This type with `args` for its parameters, which are as [`crate::hir::Callee`] lists them.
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

    /// Whether `test` holds for this type or one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Ty) -> bool) -> bool {
        test(self)
            || match self {
                Ty::Refined(refined) => refined
                    .args
                    .iter()
                    .chain([&refined.base])
                    .any(|ty| ty.any(test)),
                Ty::Function(function) => {
                    let in_row = function.row.effects.iter().flat_map(Effect::args);
                    function
                        .params
                        .iter()
                        .chain([&function.result])
                        .chain(in_row)
                        .any(|ty| ty.any(test))
                }
                Ty::Row(row) => row
                    .effects
                    .iter()
                    .flat_map(Effect::args)
                    .any(|ty| ty.any(test)),
                other => other.args().iter().any(|ty| ty.any(test)),
            }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        let mut size = 0;
        self.any(&mut |_| {
            size += 1;
            size > MAX_TYPE_SIZE
        })
    }
}

impl Name {
    pub(crate) fn new(package: &SmolStr, name: &SmolStr) -> Name {
        Name {
            package: package.clone(),
            name: name.clone(),
        }
    }

    pub(crate) const fn builtin(name: &'static str) -> Name {
        Name {
            package: SmolStr::new_static(""),
            name: SmolStr::new_static(name),
        }
    }
}

impl Effect {
    pub(crate) const fn system(name: &'static str) -> Effect {
        Effect::System(SmolStr::new_static(name))
    }

    pub fn args(&self) -> &[Ty] {
        match self {
            Effect::Fail(ty) | Effect::Yield(ty) => std::slice::from_ref(ty),
            Effect::Declared(_, args) => args,
            _ => &[],
        }
    }

    /// Whether the two differ in their type arguments at most.
    pub(crate) fn same_kind(&self, other: &Effect) -> bool {
        match (self, other) {
            (Effect::Fail(_), Effect::Fail(_)) | (Effect::Yield(_), Effect::Yield(_)) => true,
            (Effect::Declared(a, _), Effect::Declared(b, _)) => a == b,
            _ => self == other,
        }
    }
}

impl Row {
    pub(crate) fn add(&mut self, effect: Effect) {
        sspur_counters::count!("check.effects_compared", self.effects.len());
        if !self.effects.contains(&effect) {
            self.effects.push(effect);
        }
    }
}

/// A change to a type. Each method gives `None` for no change.
pub(crate) trait Rewrite {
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

impl Rewrite for Substitution<'_> {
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

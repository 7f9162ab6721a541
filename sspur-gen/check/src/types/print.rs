//! Types and effects in source notation, for diagnostics.

use crate::types::{Effect, Name, Row, Ty, TypeScope};

/// Shows types as the package being checked would write them.
pub(crate) struct TypePrinter<'a> {
    pub package: &'a str,
    pub scope: &'a TypeScope,
}

impl TypePrinter<'_> {
    pub fn name(&self, name: &Name) -> String {
        if name.package.is_empty() || name.package == self.package {
            name.name.to_string()
        } else {
            format!("{}.{}", name.package, name.name)
        }
    }

    fn list(&self, types: &[Ty]) -> String {
        types
            .iter()
            .map(|ty| self.ty(ty))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn applied(&self, name: &str, args: &[Ty]) -> String {
        if args.is_empty() {
            name.to_owned()
        } else {
            format!("{name}[{}]", self.list(args))
        }
    }

    pub fn ty(&self, ty: &Ty) -> String {
        match ty {
            Ty::Int => "Int".to_owned(),
            Ty::F64 => "F64".to_owned(),
            Ty::Bool => "Bool".to_owned(),
            Ty::Str => "Str".to_owned(),
            Ty::Unit => "Unit".to_owned(),
            Ty::Tuple(parts) => format!("({})", self.list(parts)),
            Ty::Library(name, args) => self.applied(name, args),
            Ty::Named(name, args) => self.applied(&self.name(name), args),
            Ty::Refined(refined) => self.applied(&self.name(&refined.alias), &refined.args),
            Ty::Param(index) => self
                .scope
                .types
                .get(*index as usize)
                .map_or("?", |name| name)
                .to_owned(),
            Ty::Unknown(_) => "?".to_owned(),
            Ty::Row(row) => self.row(row),
            Ty::Function(function) => {
                let params = match &function.params[..] {
                    [only] if !matches!(only, Ty::Tuple(_) | Ty::Function(_)) => self.ty(only),
                    params => format!("({})", self.list(params)),
                };
                let row = self.row(&function.row);
                let result = self.ty(&function.result);
                match function.result {
                    _ if row.is_empty() => format!("{params} -> {result}"),
                    Ty::Function(_) => format!("{params} -> ({result}) ! {row}"),
                    _ => format!("{params} -> {result} ! {row}"),
                }
            }
        }
    }

    fn row(&self, row: &Row) -> String {
        let known = row
            .effects
            .iter()
            .filter(|effect| !matches!(effect, Effect::Unknown(_)));
        known
            .map(|effect| self.effect(effect))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn effect(&self, effect: &Effect) -> String {
        match effect {
            Effect::Log => "log".to_owned(),
            Effect::Fail(_) => self.applied("fail", effect.args()),
            Effect::Yield(_) => self.applied("yield", effect.args()),
            Effect::Declared(name, args) => self.applied(&self.name(name), args),
            Effect::System(name) => name.to_string(),
            Effect::Param(index) => self
                .scope
                .rows
                .get(*index as usize)
                .map_or("?", |name| name)
                .to_owned(),
            Effect::Unknown(_) => "?".to_owned(),
        }
    }
}

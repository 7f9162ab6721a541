//! The types that a row of CSV, a row of a query and a set of settings can be read into.

use crate::hir::interface::Shape;
use crate::resolve::Names;
use crate::types::{Contents, Substitution, Ty, TypeFolder};
use sspur_library::Builtin;

/// The most newtypes around one cell. Only one that wraps itself comes near it.
const MOST_NEWTYPES: u32 = 1000;

/// The rules for a whole row, for a cell, and for a cell that is not an `Opt`.
const CSV: [Contents; 3] = [
    Contents::NOT_CSV_ROW,
    Contents::NOT_CSV_CELL,
    Contents::NOT_CSV_VALUE,
];
const SQL: [Contents; 3] = [
    Contents::NOT_SQL_ROW,
    Contents::NOT_SQL_CELL,
    Contents::NOT_SQL_VALUE,
];

/// What a row that `decodes` forbids its type to be.
pub(crate) fn demand_of(row: &Builtin) -> Contents {
    match row.name().split_once('.') {
        Some(("csv", _)) => Contents::NOT_CSV_ROW,
        Some(("db", _)) => Contents::NOT_SQL_ROW,
        Some(("config", _)) => Contents::NOT_SETTINGS,
        _ => Contents::UNDECODABLE,
    }
}

/// The code, the message and the hint for a type that breaks a rule.
pub(crate) type Misfit = [&'static str; 3];

const CSV_MISFIT: Misfit = [
    "E_CSV_TYPE",
    "this type cannot be a row of CSV",
    "use List[Str], or a record whose fields are Str, Int, F64, Bool, Time, Dec, a newtype of one, or an Opt of those",
];
const SQL_MISFIT: Misfit = [
    "E_SQL_ROW",
    "this type cannot be a row of a query",
    "use Int, F64, Str, Bool, Bytes, Time, Dec, a newtype of one, an Opt of those, or a record or tuple of them",
];
const PARAMETER_MISFIT: Misfit = [
    "E_SQL_PARAM",
    "this type cannot be a parameter of SQL",
    "use Int, F64, Str, Bool, Bytes, Time, Dec, a newtype of one, or an Opt of those",
];
const CONFIG_MISFIT: Misfit = [
    "E_CONFIG_TYPE",
    "settings cannot be loaded into this type",
    "use a record whose fields are Secret[Str] or types that JSON can be decoded into",
];

pub(crate) struct Rules<'a> {
    pub names: Names<'a>,
    /// Told what each type parameter must not be, for the type to keep its rules.
    pub forbid: &'a mut dyn FnMut(&Ty, Contents),
}

impl Rules<'_> {
    /// The first of the rules in `forbidden` that `ty` breaks.
    pub fn misfit(&mut self, ty: &Ty, forbidden: Contents) -> Option<Misfit> {
        let rules =
            (CSV.into_iter().chain([Contents::NOT_CSV_TEXT])).map(|rule| (rule, CSV_MISFIT));
        rules
            .chain(SQL.map(|rule| (rule, SQL_MISFIT)))
            .chain([(Contents::NOT_SQL_PARAMETER, PARAMETER_MISFIT)])
            .chain(
                [Contents::NOT_SETTINGS, Contents::NOT_SETTING].map(|rule| (rule, CONFIG_MISFIT)),
            )
            .find(|(rule, _)| forbidden.any_of(*rule) && !self.keeps(ty, *rule, MOST_NEWTYPES))
            .map(|(_, misfit)| misfit)
    }

    fn keeps(&mut self, ty: &Ty, rule: Contents, depth: u32) -> bool {
        if rule == Contents::NOT_SQL_PARAMETER && !matches!(ty.bare(), Ty::Param(_)) {
            // A bare `none`, whose content nothing fixes, has become an `Opt[Unit]`.
            let is_none = ty.args_of("Opt").is_some_and(|args| args[0] == Ty::Unit);
            return is_none || self.keeps(ty, Contents::NOT_SQL_CELL, depth);
        }
        let (ty, is_sql) = (ty.bare(), SQL.contains(&rule));
        let [row, cell, value] = if is_sql { SQL } else { CSV };
        let shape = match ty {
            Ty::Named(name, _) => self.names.type_def(name).map(|found| &found.shape),
            _ => None,
        };
        let mut part = |written: &Ty, rule| {
            let part = Substitution::of(ty.args()).apply(written);
            depth > 0 && self.keeps(&part, rule, depth - 1)
        };
        match (ty, shape) {
            (_, Some(Shape::Record(record))) if rule == row || rule == Contents::NOT_SETTINGS => {
                let rule = if rule == row {
                    cell
                } else {
                    Contents::NOT_SETTING
                };
                record.fields.iter().all(|field| part(&field.ty, rule))
            }
            (_, Some(Shape::Newtype(wrapped))) if is_sql || rule == cell || rule == value => {
                part(wrapped, value)
            }
            (Ty::Unknown(_), _) => true,
            (Ty::Param(_), _) => {
                (self.forbid)(ty, rule);
                true
            }
            _ if rule == Contents::NOT_SETTINGS => false,
            _ if rule == Contents::NOT_SETTING => self.is_setting(ty),
            _ if rule == Contents::NOT_CSV_TEXT => *ty == Ty::Str,
            _ if rule == Contents::NOT_CSV_ROW => {
                let elements = ty.args_of("List");
                elements.is_some_and(|args| self.keeps(&args[0], Contents::NOT_CSV_TEXT, depth))
            }
            (Ty::Tuple(parts), _) => {
                rule == row && parts.iter().all(|part| self.keeps(part, cell, depth))
            }
            (Ty::Library(name, args), _) => match name.as_str() {
                "Opt" => rule != value && self.keeps(&args[0], value, depth),
                other => matches!(other, "Time" | "Dec") || is_sql && other == "Bytes",
            },
            _ => matches!(ty, Ty::Int | Ty::F64 | Ty::Bool | Ty::Str),
        }
    }

    fn is_setting(&mut self, ty: &Ty) -> bool {
        if ty
            .args_of("Secret")
            .is_some_and(|args| *args[0].bare() == Ty::Str)
        {
            return true;
        }
        (self.forbid)(ty, Contents::UNDECODABLE);
        !self.names.contents(ty).any_of(Contents::UNDECODABLE)
    }
}

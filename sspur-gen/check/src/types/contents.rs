//! What a type contains at any depth, for the rules on secrets, tasks and JSON.
//!
//! This is computed once for each declared type and kept in the interface, so a check never has to
//! walk through other declarations.

use crate::types::{Name, Ty};
use serde::{Deserialize, Serialize};
use std::ops::BitOr;

/// A set of the things that a type may contain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents(u16);

impl BitOr for Contents {
    type Output = Contents;

    fn bitor(self, other: Contents) -> Contents {
        Contents(self.0 | other.0)
    }
}

impl Contents {
    pub(crate) const NOTHING: Contents = Contents(0);
    pub(crate) const FUNCTION: Contents = Contents(1);
    pub(crate) const SECRET: Contents = Contents(2);
    pub(crate) const UNTRUSTED: Contents = Contents(4);
    /// Something with no JSON form.
    pub(crate) const NOT_JSON: Contents = Contents(8);
    /// Something that JSON can be made from but not decoded into.
    pub(crate) const NOT_DECODED: Contents = Contents(16);
    pub(crate) const REFINED: Contents = Contents(32);
    /// All that stands in the way of decoding.
    pub(crate) const UNDECODABLE: Contents =
        Contents(Contents::NOT_JSON.0 | Contents::NOT_DECODED.0);

    // No type contains these. Forbidding one holds a type to a rule of `analyses::tables`.
    pub(crate) const NOT_CSV_ROW: Contents = Contents(1 << 6);
    pub(crate) const NOT_CSV_CELL: Contents = Contents(1 << 7);
    pub(crate) const NOT_CSV_VALUE: Contents = Contents(1 << 8);
    pub(crate) const NOT_CSV_TEXT: Contents = Contents(1 << 9);
    pub(crate) const NOT_SQL_ROW: Contents = Contents(1 << 10);
    pub(crate) const NOT_SQL_CELL: Contents = Contents(1 << 11);
    pub(crate) const NOT_SQL_VALUE: Contents = Contents(1 << 12);
    pub(crate) const NOT_SETTINGS: Contents = Contents(1 << 13);
    pub(crate) const NOT_SETTING: Contents = Contents(1 << 14);
    pub(crate) const NOT_SQL_PARAMETER: Contents = Contents(1 << 15);

    /// Those of these things that a type can contain.
    pub(crate) fn containable(self) -> Contents {
        Contents(self.0 & (Contents::NOT_CSV_ROW.0 - 1))
    }

    pub(crate) fn any_of(self, things: Contents) -> bool {
        self.0 & things.0 != 0
    }

    /// Given that `ty` must not contain these things, what its type arguments must not contain.
    pub(crate) fn forbidden_inside(self, ty: &Ty) -> Contents {
        let hides_refinements = match ty {
            Ty::Library(name, _) => !matches!(name.as_str(), "List" | "Opt" | "Pii"),
            other => matches!(other, Ty::Tuple(_) | Ty::Named(..)),
        };
        if hides_refinements && self.any_of(Contents::NOT_DECODED) {
            self | Contents::REFINED
        } else {
            self
        }
    }

    /// The language decodes refinements only within records, newtypes, lists and `Opt`.
    pub(crate) fn hiding_refinements(self) -> Contents {
        if self.any_of(Contents::REFINED) {
            self | Contents::NOT_DECODED
        } else {
            self
        }
    }

    /// `declared` gives the contents of a type that a package declares.
    pub(crate) fn of(ty: &Ty, declared: &impl Fn(&Name) -> Contents) -> Contents {
        let inside = |args: &[Ty]| {
            args.iter().fold(Contents::NOTHING, |all, arg| {
                all | Contents::of(arg, declared)
            })
        };
        match ty {
            Ty::Function(_) => Contents::FUNCTION | Contents::NOT_JSON,
            Ty::Refined(refined) => Contents::REFINED | Contents::of(&refined.base, declared),
            Ty::Tuple(parts) => inside(parts).hiding_refinements(),
            Ty::Named(name, args) => declared(name) | inside(args).hiding_refinements(),
            Ty::Library(name, args) => match name.as_str() {
                "List" | "Opt" | "Pii" => inside(args),
                "Secret" => inside(args) | Contents::SECRET | Contents::NOT_JSON,
                "Untrusted" => inside(args) | Contents::UNTRUSTED | Contents::NOT_JSON,
                "View" => inside(args) | Contents::FUNCTION | Contents::NOT_JSON,
                "Res" | "Guess" | "Regex" | "File" | "Atomic" | "Chan" | "Db" | "Proc" | "Zone" => {
                    inside(args) | Contents::NOT_JSON
                }
                "Ratio" | "Locale" => Contents::NOT_DECODED,
                _ => inside(args).hiding_refinements(),
            },
            _ => Contents::NOTHING,
        }
    }
}

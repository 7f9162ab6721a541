//! The signatures of the library's functions, parsed from its table.

use super::prelude::{field_type, slot};
use crate::hir::interface::{Generic, Interface, Interfaces, Signature};
use crate::reporter::Reporter;
use crate::resolve::{ImportScope, Names, PRELUDE, TypeResolver};
use crate::types::{Ty, TypeScope};
use sspur_library::{BuiltinId, Lower};
use sspur_syntax::ast;
use std::sync::{LazyLock, OnceLock};

/// A row of the library's table, as the checker needs it.
pub(crate) struct BuiltinSignature {
    /// A receiver is the first parameter, and the type parameters in it come first.
    pub signature: Signature,
    pub receiver_generics: usize,
    /// The types whose descriptors the runtime takes.
    pub passed: Vec<Ty>,
}

/// Parsed on first use, as a program calls few of the rows.
pub(crate) fn signature(id: BuiltinId) -> &'static BuiltinSignature {
    static PARSED: LazyLock<Vec<OnceLock<BuiltinSignature>>> =
        LazyLock::new(|| sspur_library::all().map(|_| OnceLock::new()).collect());
    PARSED[usize::from(id.0)].get_or_init(|| parse_row(sspur_library::get(id)))
}

/// The name and type of each read-only field of a library type.
pub fn library_fields(ty: &Ty) -> impl Iterator<Item = (&'static str, Ty)> {
    let found = match ty {
        Ty::Library(name, _) => sspur_library::library_type(name),
        _ => None,
    };
    found.into_iter().flat_map(move |found| {
        let fields = found.fields.iter();
        fields.map(move |(name, written)| (*name, field_type(written, found.generics, ty.args())))
    })
}

/// The position and type of a read-only field of a library type.
pub(crate) fn field(ty: &Ty, field: &str) -> Option<(u32, Ty)> {
    let mut fields = (0..).zip(library_fields(ty));
    fields.find_map(|(at, (name, ty))| (name == field).then_some((at, ty)))
}

struct NoPackages;

impl Interfaces for NoPackages {
    fn get(&self, _: &str) -> Option<&Interface> {
        None
    }
}

fn resolve<T>(scope: TypeScope, read: impl FnOnce(&mut TypeResolver) -> T) -> T {
    let mut report = Reporter::default();
    let names = Names {
        own: &PRELUDE,
        imported: &ImportScope::new(&NoPackages),
    };
    let result = read(&mut TypeResolver::new(names, &scope, &mut report));
    assert!(
        report.errors == 0,
        "the library's table is ill-formed: {:?}",
        report.finish()
    );
    result
}

fn parse_row(row: &sspur_library::Builtin) -> BuiltinSignature {
    let text = format!("f{}", &row.signature[row.name().len()..]);
    let header: ast::Header =
        sspur_syntax::parse_header(&text).expect("the library's signatures parse");
    let mut scope = TypeScope::default();
    for word in row
        .receiver
        .unwrap_or_default()
        .split(|c: char| !c.is_ascii_alphanumeric())
    {
        if word.len() == 1 && !scope.types.iter().any(|name| name == word) {
            scope.types.push(word.into());
        }
    }
    let inherited: Vec<_> = scope
        .types
        .iter()
        .map(|name| Generic::unbounded(name))
        .collect();
    let scope = scope.with(&header.generics);
    let passed = match row.lower {
        Lower::Call { types, .. } => types,
        Lower::Inline(_) => &[],
    };
    let (signature, passed) = resolve(scope, |resolver| {
        let mut signature = resolver.signature(&header, &inherited, true);
        let mut ty = |written: &str| {
            resolver.ty(&sspur_syntax::parse_type(written).expect("the library's types parse"))
        };
        if let Some(receiver) = row.receiver {
            signature.params.insert(0, slot(ty(receiver)));
        }
        (signature, passed.iter().copied().map(ty).collect())
    });
    BuiltinSignature {
        signature,
        receiver_generics: inherited.len(),
        passed,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_row_of_the_table_has_a_well_formed_signature() {
        for (id, row) in sspur_library::all() {
            let parsed = super::signature(id);
            assert!(
                row.receiver.is_none() || !parsed.signature.params.is_empty(),
                "{row:?}"
            );
        }
    }

    #[test]
    fn a_row_that_is_told_a_type_and_given_no_value_of_it_is_marked_as_decoding() {
        for (id, row) in sspur_library::all() {
            let parsed = super::signature(id);
            let is_given = |passed: &super::Ty| {
                let mut params = parsed.signature.params.iter();
                !matches!(passed, super::Ty::Param(_))
                    || params.any(|param| param.ty.any(&mut |part| part == passed))
            };
            assert!(row.decodes || parsed.passed.iter().all(is_given), "{row:?}");
        }
    }
}

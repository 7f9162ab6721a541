//! The built-in traits and effects, and the signatures of the library's functions.

use crate::interface::{
    EffectDef, Generic, Interface, Interfaces, Member, Signature, Slot, TraitDef, TraitMethod,
    TraitRef,
};
use crate::names::{Names, Outside};
use crate::report::Report;
use crate::ty::{Effect, Name, Row, Ty};
use crate::written::{TypeScope, Written};
use smol_str::SmolStr;
use sspur_library::{BuiltinId, Lower};
use sspur_syntax::ast;
use std::sync::{LazyLock, OnceLock};

/// The traits that `derive` accepts.
pub(crate) const DERIVABLE: [&str; 5] = ["Eq", "Ord", "Show", "Hash", "Json"];

/// The built-in effects that take no arguments and that nothing can handle.
pub(crate) const SYSTEM_EFFECTS: [&str; 8] =
    ["div", "conc", "ffi", "fs", "io", "proc", "time", "env"];

/// The types for `extern fn` signatures.
pub(crate) const C_WIDTHS: [&str; 8] = ["I8", "I16", "I32", "U8", "U16", "U32", "U64", "F32"];

/// The package with the empty name: built-in traits, and the effects `log` and `yield`.
pub(crate) static PRELUDE: LazyLock<Interface> = LazyLock::new(|| {
    let this = || Ty::Param(0);
    let mut prelude = Interface::default();
    add_trait(
        &mut prelude,
        "Eq",
        &[],
        "eq",
        vec![this(), this()],
        Ty::Bool,
    );
    add_trait(
        &mut prelude,
        "Ord",
        &[],
        "cmp",
        vec![this(), this()],
        Ty::Int,
    );
    add_trait(&mut prelude, "Show", &[], "show", vec![this()], Ty::Str);
    add_trait(&mut prelude, "Hash", &[], "hash", vec![this()], Ty::Int);
    add_trait(&mut prelude, "Json", &[], "to_json", vec![this()], Ty::Str);
    for (name, method) in [
        ("Add", "add"),
        ("Sub", "sub"),
        ("Mul", "mul"),
        ("Div", "div"),
    ] {
        add_trait(
            &mut prelude,
            name,
            &[],
            method,
            vec![this(), this()],
            this(),
        );
    }
    add_trait(&mut prelude, "Neg", &[], "neg", vec![this()], this());
    add_trait(
        &mut prelude,
        "Index",
        &["K", "V"],
        "index",
        vec![this(), Ty::Param(1)],
        Ty::Param(2),
    );
    prelude.traits.insert(
        "Copy".into(),
        TraitDef {
            public: true,
            generics: Vec::new(),
            methods: Vec::new(),
        },
    );
    add_effect(&mut prelude, "log", &[], Ty::Str, Effect::Log);
    add_effect(
        &mut prelude,
        "yield",
        &["T"],
        Ty::Param(0),
        Effect::Yield(Ty::Param(0)),
    );
    prelude
});

impl Generic {
    pub(crate) fn unbounded(name: &str) -> Generic {
        Generic {
            name: name.into(),
            bounds: Vec::new(),
            forbids: crate::Holds::NOTHING,
        }
    }

    /// What the methods of a trait have in scope: `Self`, which implements it, then `own`.
    pub(crate) fn of_trait(name: Name, own: &[Generic]) -> Vec<Generic> {
        let bound = TraitRef {
            name,
            args: (1..=own.len() as u32).map(Ty::Param).collect(),
        };
        let this = Generic {
            bounds: vec![bound],
            ..Generic::unbounded("Self")
        };
        std::iter::once(this).chain(own.iter().cloned()).collect()
    }
}

impl TraitRef {
    pub(crate) const fn builtin(name: &'static str) -> TraitRef {
        TraitRef {
            name: Name::builtin(name),
            args: Vec::new(),
        }
    }
}

impl Signature {
    pub(crate) fn plain(
        generics: Vec<Generic>,
        params: Vec<Slot>,
        result: Ty,
        row: Row,
    ) -> Signature {
        Signature {
            public: true,
            generics,
            row_params: 0,
            params,
            result,
            row,
            pre: Vec::new(),
            post: Vec::new(),
        }
    }
}

fn slot(ty: Ty) -> Slot {
    Slot {
        name: SmolStr::new_static("x"),
        ty,
        clause: None,
    }
}

fn add_trait(
    prelude: &mut Interface,
    name: &'static str,
    generics: &[&str],
    method: &str,
    params: Vec<Ty>,
    result: Ty,
) {
    let generics: Vec<_> = generics
        .iter()
        .map(|name| Generic::unbounded(name))
        .collect();
    let in_scope = Generic::of_trait(Name::builtin(name), &generics);
    let signature = Signature::plain(
        in_scope,
        params.into_iter().map(slot).collect(),
        result,
        Row::default(),
    );
    let methods = vec![TraitMethod {
        name: method.into(),
        signature,
        has_default: false,
    }];
    prelude.traits.insert(
        name.into(),
        TraitDef {
            public: true,
            generics,
            methods,
        },
    );
    prelude.methods.insert(
        method.into(),
        Member {
            owner: name.into(),
            index: 0,
        },
    );
}

fn add_effect(prelude: &mut Interface, name: &str, generics: &[&str], param: Ty, effect: Effect) {
    let generics: Vec<_> = generics
        .iter()
        .map(|name| Generic::unbounded(name))
        .collect();
    let signature = Signature::plain(
        generics.clone(),
        vec![slot(param)],
        Ty::Unit,
        Row {
            effects: vec![effect],
        },
    );
    prelude.effects.insert(
        name.into(),
        EffectDef {
            public: true,
            generics,
            operations: vec![(name.into(), signature)],
        },
    );
    prelude.operations.insert(
        name.into(),
        Member {
            owner: name.into(),
            index: 0,
        },
    );
}

/// A row of the library's table, as the checker needs it.
pub(crate) struct BuiltinSignature {
    /// A receiver is the first parameter, and the type parameters in it come first.
    pub signature: Signature,
    pub receiver_generics: usize,
    /// The type parameters whose descriptors the runtime takes.
    pub passed: Vec<usize>,
}

/// Parsed on first use, as a program calls few of the rows.
pub(crate) fn signature(id: BuiltinId) -> &'static BuiltinSignature {
    static PARSED: LazyLock<Vec<OnceLock<BuiltinSignature>>> =
        LazyLock::new(|| sspur_library::all().map(|_| OnceLock::new()).collect());
    PARSED[usize::from(id.0)].get_or_init(|| parse_row(sspur_library::get(id)))
}

/// The position and type of a read-only field of a library type.
pub(crate) fn field(type_name: &str, field: &str) -> Option<(u32, Ty)> {
    let (at, (_, written)) = (0..)
        .zip(sspur_library::library_type(type_name)?.fields)
        .find(|(_, (name, _))| *name == field)?;
    let written = sspur_syntax::parse_type(written).expect("the library's field types parse");
    Some((
        at,
        resolve(TypeScope::default(), |resolver| resolver.ty(&written)),
    ))
}

struct NoPackages;

impl Interfaces for NoPackages {
    fn get(&self, _: &str) -> Option<&Interface> {
        None
    }
}

fn resolve<T>(scope: TypeScope, read: impl FnOnce(&mut Written) -> T) -> T {
    let mut report = Report::default();
    let names = Names {
        own: &PRELUDE,
        outside: &Outside::new(&NoPackages),
    };
    let result = read(&mut Written::new(names, &scope, &mut report));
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
    let position = |name: &&str| {
        scope
            .types
            .iter()
            .position(|other| other == name)
            .expect("a row passes its own type parameters")
    };
    let passed = passed.iter().map(position).collect();
    let signature = resolve(scope, |resolver| {
        let mut signature = resolver.signature(&header, &inherited, true);
        if let Some(receiver) = row.receiver {
            let receiver =
                sspur_syntax::parse_type(receiver).expect("the library's receivers parse");
            signature.params.insert(0, slot(resolver.ty(&receiver)));
        }
        signature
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
        for ty in sspur_library::TYPES {
            assert!(
                ty.fields
                    .iter()
                    .all(|(name, _)| super::field(ty.name, name).is_some())
            );
        }
    }

    #[test]
    fn a_row_that_is_told_a_type_and_given_no_value_of_it_is_marked_as_decoding() {
        for (id, row) in sspur_library::all() {
            let parsed = super::signature(id);
            let is_given = |&at: &usize| {
                let mut params = parsed.signature.params.iter();
                params.any(|param| {
                    param
                        .ty
                        .any(&mut |part| *part == super::Ty::Param(at as u32))
                })
            };
            assert!(row.decodes || parsed.passed.iter().all(is_given), "{row:?}");
        }
    }
}

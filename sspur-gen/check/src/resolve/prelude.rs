//! The built-in traits, effects and data types, and which built-in types implement those traits.

use crate::hir::interface::{
    EffectDef, Generic, Interface, Member, Shape, Signature, Slot, TraitDef, TraitMethod, TypeDef,
    Variant,
};
use crate::types::{Contents, Effect, Name, Row, Ty};
use smol_str::SmolStr;
use sspur_library::{DATA_TYPES, DataType, Fields, abi};
use std::sync::LazyLock;

/// The traits that `derive` accepts.
pub(crate) const DERIVABLE: [&str; 5] = ["Eq", "Ord", "Show", "Hash", "Json"];

/// The built-in effects that take no arguments and that nothing can handle.
pub(crate) const SYSTEM_EFFECTS: [&str; 11] = [
    "div", "conc", "ffi", "fs", "io", "proc", "time", "env", "rand", "db", "net",
];

/// The types for `extern fn` signatures.
pub(crate) const C_WIDTHS: [&str; 8] = ["I8", "I16", "I32", "U8", "U16", "U32", "U64", "F32"];

/// The package with the empty name: built-in traits, the effects `log` and `yield`, and the
/// library's records and sums.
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
    DATA_TYPES
        .iter()
        .for_each(|ty| add_data_type(&mut prelude, ty));
    prelude
});

/// The interface of the package with the empty name, which holds what is built in.
pub fn prelude() -> &'static Interface {
    &PRELUDE
}

/// The type of a field of the library, with `args` for the `generics` of its owner.
pub(super) fn field_type(written: &str, generics: &[&str], args: &[Ty]) -> Ty {
    let (name, parts) = abi::parts_of(written);
    let parts = parts.iter().map(|part| field_type(part, generics, args));
    match name {
        _ if let Some(at) = generics.iter().position(|generic| *generic == name) => {
            args[at].clone()
        }
        "Int" => Ty::Int,
        "F64" => Ty::F64,
        "Bool" => Ty::Bool,
        "Str" => Ty::Str,
        "" => Ty::Tuple(parts.collect()),
        _ => Ty::Library(name.into(), parts.collect()),
    }
}

fn add_data_type(prelude: &mut Interface, ty: &DataType) {
    let field = |&(name, written): &(&'static str, &str)| Slot {
        name: SmolStr::new_static(name),
        ..slot(field_type(written, &[], &[]))
    };
    let variant = |&(name, fields): &(&'static str, Fields)| Variant {
        name: SmolStr::new_static(name),
        fields: fields.iter().map(field).collect(),
    };
    let shape = if ty.is_record() {
        Shape::Record(variant(&ty.variants[0]))
    } else {
        for (index, &(name, _)) in (0..).zip(ty.variants) {
            let owner = ty.name.into();
            prelude
                .variants
                .insert(name.into(), Member { owner, index });
        }
        Shape::Sum(ty.variants.iter().map(variant).collect())
    };
    let definition = TypeDef {
        public: true,
        generics: Vec::new(),
        shape,
        derives: DERIVABLE.map(SmolStr::new_static).into(),
        row_positions: Vec::new(),
        contents: Contents::NOTHING,
    };
    prelude.types.insert(ty.name.into(), definition);
}

pub(super) fn slot(ty: Ty) -> Slot {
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

/// Whether a built-in type has a built-in trait, provided that its parts do.
pub(crate) fn has_builtin_impl(ty: &Ty, of_trait: &str) -> bool {
    let library_type = match ty {
        Ty::Library(name, _) => name.as_str(),
        Ty::Int | Ty::F64 | Ty::Bool | Ty::Str | Ty::Unit | Ty::Tuple(_) => "",
        _ => return of_trait == "Copy",
    };
    let is_number =
        matches!(ty, Ty::Int | Ty::F64) || matches!(library_type, "BigInt" | "Ratio" | "Dec");
    match of_trait {
        "Eq" | "Ord" | "Show" | "Hash" | "Json" => !matches!(
            library_type,
            "Atomic" | "Chan" | "Secret" | "File" | "View" | "Proc"
        ),
        "Add" => is_number || *ty == Ty::Str || library_type == "List",
        "Sub" | "Mul" | "Neg" => is_number,
        "Div" => is_number && library_type != "Dec",
        "Index" => library_type == "List",
        _ => of_trait == "Copy",
    }
}

//! What a package's dependents know of it: every declaration, no body and no position.

use crate::hir::Contract;
use crate::types::{Contents, Name, Row, Ty};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use std::collections::BTreeMap;

/// Private declarations are here too, as public ones and their contracts may mention them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Interface {
    pub package: SmolStr,
    pub types: BTreeMap<SmolStr, TypeDef>,
    /// Functions, rules and externs.
    pub functions: BTreeMap<SmolStr, Signature>,
    pub effects: BTreeMap<SmolStr, EffectDef>,
    pub traits: BTreeMap<SmolStr, TraitDef>,
    /// Written impls, by the type that they are for. Derived ones are in [`TypeDef::derives`].
    /// Each list is sorted by trait.
    pub impls: BTreeMap<Head, Vec<ImplDef>>,
    /// The variants of sums, the operations of effects and the methods of traits, by name.
    pub variants: BTreeMap<SmolStr, Member>,
    pub operations: BTreeMap<SmolStr, Member>,
    pub methods: BTreeMap<SmolStr, Member>,
}

/// Where a variant, operation or method is declared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub owner: SmolStr,
    pub index: u32,
}

/// The interfaces of the packages that one package reaches, directly or not.
pub trait Interfaces {
    /// For a package that a dependency or an interface names.
    fn get(&self, package: &str) -> Option<&Interface>;

    /// For any name. It is asked only on the way to an error, so it may be slow.
    fn is_reached(&self, package: &str) -> bool {
        self.get(package).is_some()
    }
}

/// A type parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generic {
    pub name: SmolStr,
    pub bounds: Vec<TraitRef>,
    /// What its argument may not hold, because JSON is made from it or decoded into it.
    pub forbids: Contents,
}

/// A trait with its arguments. Built-in traits have an empty package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TraitRef {
    pub name: Name,
    pub args: Vec<Ty>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeDef {
    pub public: bool,
    pub generics: Vec<Generic>,
    pub shape: Shape,
    pub derives: Vec<SmolStr>,
    /// Which of an alias's written arguments are rows.
    pub row_positions: Vec<u32>,
    /// What its fields contain, apart from its type arguments.
    pub contents: Contents,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Shape {
    /// Its one variant has the type's name.
    Record(Variant),
    Sum(Vec<Variant>),
    Newtype(Ty),
    Alias {
        target: Ty,
        clause: Option<Contract>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub name: SmolStr,
    pub fields: Vec<Slot>,
}

/// A field or a parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub name: SmolStr,
    pub ty: Ty,
    /// Its own `where`.
    pub clause: Option<Contract>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub public: bool,
    /// Every type parameter in scope, which is what a call supplies. For an impl's method: the
    /// impl's, then the method's own. For a trait's: `Self`, the trait's, then the method's own.
    pub generics: Vec<Generic>,
    pub row_params: u32,
    pub params: Vec<Slot>,
    pub result: Ty,
    pub row: Row,
    pub pre: Vec<Contract>,
    pub post: Vec<Contract>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EffectDef {
    pub public: bool,
    pub generics: Vec<Generic>,
    pub operations: Vec<(SmolStr, Signature)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitDef {
    pub public: bool,
    /// Without `Self`.
    pub generics: Vec<Generic>,
    pub methods: Vec<TraitMethod>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitMethod {
    pub name: SmolStr,
    pub signature: Signature,
    pub has_default: bool,
}

/// A type without its arguments: what an impl is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Head {
    /// `Int`, `Str`, `List` and so on.
    Builtin(SmolStr),
    Named(Name),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImplDef {
    pub public: bool,
    pub generics: Vec<Generic>,
    pub implements: TraitRef,
    /// Its arguments are the impl's type parameters, each once, in any order.
    pub target: Ty,
    /// The methods written in it.
    pub methods: Vec<(SmolStr, Signature)>,
}

impl Head {
    pub fn of(ty: &Ty) -> Option<Head> {
        let builtin = |name: &str| Some(Head::Builtin(name.into()));
        match ty.bare() {
            Ty::Int => builtin("Int"),
            Ty::F64 => builtin("F64"),
            Ty::Bool => builtin("Bool"),
            Ty::Str => builtin("Str"),
            Ty::Unit => builtin("Unit"),
            Ty::Library(name, _) => builtin(name),
            Ty::Named(name, _) => Some(Head::Named(Name::clone(name))),
            _ => None,
        }
    }
}

impl TypeDef {
    /// Whether its fields have refinements at any depth, those of its type arguments aside.
    pub fn has_refinements(&self) -> bool {
        self.contents.any_of(Contents::REFINED)
    }
}

impl Shape {
    /// The variants of a sum, or the one of a record.
    pub fn variants(&self) -> &[Variant] {
        match self {
            Shape::Record(variant) => std::slice::from_ref(variant),
            Shape::Sum(variants) => variants,
            Shape::Newtype(_) | Shape::Alias { .. } => &[],
        }
    }

    /// The types of all fields, or the type that a newtype wraps.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Ty> {
        let wrapped = match self {
            Shape::Newtype(ty) => Some(ty),
            _ => None,
        };
        self.variants()
            .iter()
            .flat_map(|variant| &variant.fields)
            .map(|field| &field.ty)
            .chain(wrapped)
    }
}

impl Generic {
    pub(crate) fn unbounded(name: &str) -> Generic {
        Generic {
            name: name.into(),
            bounds: Vec::new(),
            forbids: Contents::NOTHING,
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

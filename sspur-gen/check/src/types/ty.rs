//! Types and effect rows, named so that they mean the same in every package.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use sspur_syntax::{Declaration, Namespace};
use std::sync::Arc;

/// A top-level definition, qualified by the package that holds it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name {
    /// Empty for built-in traits and effects.
    pub package: SmolStr,
    pub name: SmolStr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ty {
    Int,
    F64,
    Bool,
    Str,
    Unit,
    Tuple(Arc<[Ty]>),
    /// A type of the standard library, such as `List[Int]` or `BigInt`.
    Library(SmolStr, Arc<[Ty]>),
    /// A record, sum or newtype. Plain aliases are always expanded.
    Named(Arc<Name>, Arc<[Ty]>),
    Function(Arc<FunctionTy>),
    /// A type parameter of the enclosing definition, by position. Row parameters are not counted.
    Param(u32),
    /// A refined alias. It is kept only where a type is written and its clause may matter: in
    /// parameters and results of named functions, in fields, in what a newtype wraps, and in the
    /// type arguments written at a call. The type of an expression or a local never holds one.
    Refined(Arc<RefinedTy>),
    /// The argument for a row parameter, in a list of type arguments. No value has this type.
    Row(Row),
    /// An inference variable. None is left in what the checker returns.
    Unknown(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionTy {
    pub params: Vec<Ty>,
    pub result: Ty,
    pub row: Row,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RefinedTy {
    pub alias: Name,
    pub args: Vec<Ty>,
    /// The alias's target, with `args` put in.
    pub base: Ty,
    /// Set when this was reached through a plain alias of `alias`: then only JSON decoding checks it.
    pub indirect: bool,
}

/// What a call may do besides return.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Row {
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    Log,
    Fail(Ty),
    Yield(Ty),
    Declared(Name, Vec<Ty>),
    /// One that nothing can handle: `div`, `conc`, `ffi`, `fs`, `io`, `proc`, `time` or `env`.
    System(SmolStr),
    /// A row parameter of the enclosing definition, by position among those.
    Param(u32),
    /// A row variable: a part of the row that is still being inferred.
    Unknown(u32),
}

/// The most parts that one type may have. Each `x = (x, x)` doubles a type, so without a limit a
/// few lines would take for ever to check.
pub const MAX_TYPE_SIZE: u32 = 10_000;

/// The type of something already reported as wrong. It unifies with every type.
pub(crate) const ERROR: Ty = Ty::Unknown(u32::MAX);

impl Ty {
    /// This type with any refined aliases at its top removed.
    pub fn bare(&self) -> &Ty {
        match self {
            Ty::Refined(refined) => refined.base.bare(),
            other => other,
        }
    }

    /// The type arguments of a named or library type, or the parts of a tuple.
    pub fn args(&self) -> &[Ty] {
        match self.bare() {
            Ty::Tuple(args) | Ty::Library(_, args) | Ty::Named(_, args) => args,
            _ => &[],
        }
    }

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
    /// For a diagnostic that points to this definition.
    pub(crate) fn declaration(&self, kind: Namespace) -> Declaration {
        Declaration::new(&self.package, kind, &self.name)
    }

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
    /// Whether a call can be left other than by returning: by an error, or by a handler that
    /// does not resume.
    pub fn may_unwind(&self) -> bool {
        self.effects
            .iter()
            .any(|effect| !matches!(effect, Effect::System(_)))
    }

    pub(crate) fn add(&mut self, effect: Effect) {
        sspur_counters::count!("check.effects_compared", self.effects.len());
        if !self.effects.contains(&effect) {
            self.effects.push(effect);
        }
    }
}

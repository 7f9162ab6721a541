//! The types of random programs, the definitions that add to them, and the language's rules about them.

use super::tree::{Expr, Function, Tree};
use std::cell::RefCell;
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Int,
    F64,
    Bool,
    Str,
    List,
    Opt,
    Res,
    Set,
    HashSet,
    Heap,
    Map,
    HashMap,
    Tuple,
    /// A pure function. Its result is the last argument.
    Function,
    /// A local function that may have effects, `Int -> Int` unless it has arguments. It is never part of another type.
    Closure,
    /// `() -> Int ! e`, the parameter that gives a function a row parameter.
    Thunk,
    Chan,
    Atomic,
    /// A position in `Tree::declarations`.
    Declared(usize),
    Parameter(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub head: Head,
    pub arguments: &'static [Type],
}

thread_local! {
    /// Lists of arguments are interned, so that a type can be copied and can be a constant.
    static INTERNED: RefCell<HashSet<&'static [Type]>> = RefCell::default();
}

impl Head {
    pub const fn alone(self) -> Type {
        self.with(&[])
    }

    const fn with(self, arguments: &'static [Type]) -> Type {
        Type {
            head: self,
            arguments,
        }
    }

    pub fn of(self, arguments: &[Type]) -> Type {
        self.with(INTERNED.with_borrow_mut(|interned| {
            interned.get(arguments).copied().unwrap_or_else(|| {
                let kept = &*arguments.to_vec().leak();
                interned.insert(kept);
                kept
            })
        }))
    }

    /// Whether making or using a value performs `conc`.
    pub fn is_concurrent(self) -> bool {
        matches!(self, Head::Chan | Head::Atomic)
    }

    /// Whether values have no order and no JSON form.
    pub fn is_opaque(self) -> bool {
        self.is_concurrent() || matches!(self, Head::Function | Head::Closure | Head::Thunk)
    }

    pub fn is_parameter(self) -> bool {
        matches!(self, Head::Parameter(_))
    }
}

impl Type {
    pub const INT: Type = Head::Int.alone();
    pub const F64: Type = Head::F64.alone();
    pub const BOOL: Type = Head::Bool.alone();
    pub const STR: Type = Head::Str.alone();
    pub const LIST: Type = Head::List.with(&[Type::INT]);
    pub const GRID: Type = Head::List.with(&[Type::LIST]);
    pub const MAP: Type = Head::Map.with(&[Type::INT, Type::INT]);
    pub const HASH_MAP: Type = Head::HashMap.with(&[Type::INT, Type::INT]);
    pub const ATOMIC: Type = Head::Atomic.with(&[Type::INT]);
    /// Every program's first declaration: a number from 0 to 99, one that is not 0, and a list.
    pub const CELL: Type = Head::Declared(0).alone();
    pub const FUNCTION: Type = Head::Function.with(&[Type::INT, Type::INT]);
    pub const CLOSURE: Type = Head::Closure.alone();
    pub const THUNK: Type = Head::Thunk.alone();
    pub const T: Type = Head::Parameter(0).alone();

    fn map(self, change: impl Fn(Type) -> Type) -> Type {
        let arguments: Vec<_> = self.arguments.iter().copied().map(change).collect();
        self.head.of(&arguments)
    }

    /// Replaces each type parameter by its argument.
    pub fn given(self, arguments: &[Type]) -> Type {
        match self.head {
            _ if arguments.is_empty() => self,
            Head::Parameter(index) => arguments[index],
            _ => self.map(|part| part.given(arguments)),
        }
    }
}

/// The operators that programs write impls for, with their traits and methods.
pub const OPERATORS: [(&str, &str, &str); 3] = [
    ("+", "Add", "add"),
    ("-", "Sub", "sub"),
    ("*", "Mul", "mul"),
];

/// For each type parameter, the names of the traits that bound it.
pub type Bounds = Vec<Vec<String>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Record,
    Sum,
    /// One field, whose type and clause are the alias's own.
    Alias,
    Newtype,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub shape: Shape,
    /// Whether it has a type parameter, which the first variant then mentions.
    pub generic: bool,
    /// Only a sum has more than one, or one with a name other than the type's.
    pub variants: Vec<Variant>,
    pub derives_eq: bool,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub fields: Vec<Field>,
}

/// The names of a variant's fields, by position.
pub const FIELDS: [&str; 3] = ["m", "k", "z"];

#[derive(Clone, Debug)]
pub struct Field {
    pub ty: Type,
    /// A clause about the name `_`.
    pub clause: Option<Expr>,
    pub promise: Promise,
}

/// What a clause says, where it is simple enough for the generator to meet it and to rely on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    Nothing,
    Between(i64, i64),
    NotZero,
    NotEmpty,
}

#[derive(Clone, Debug)]
pub struct Trait {
    pub name: String,
    /// In both methods the type parameter stands for `Self`. This one's body is not used.
    pub required: Function,
    pub default: Option<Function>,
}

#[derive(Clone, Debug)]
pub struct Impl {
    pub of_trait: String,
    pub target: Type,
    /// Its bounds are those of the impl.
    pub method: Function,
}

impl Tree {
    pub fn declaration(&self, ty: Type) -> Option<&Declaration> {
        match ty.head {
            Head::Declared(index) => Some(&self.declarations[index]),
            _ => None,
        }
    }

    /// The target and clause of `ty`, if it is an alias.
    pub fn alias(&self, ty: Type) -> Option<&Field> {
        let declaration = self.declaration(ty)?;
        (declaration.shape == Shape::Alias).then(|| &declaration.variants[0].fields[0])
    }

    /// The type as the checker sees it, with every alias replaced by its target.
    pub fn bare(&self, ty: Type) -> Type {
        match self.alias(ty) {
            Some(alias) => self.bare(alias.ty),
            None => ty.map(|part| self.bare(part)),
        }
    }

    /// The type and every type inside it, through the fields of declarations too.
    pub fn parts(&self, ty: Type) -> Vec<Type> {
        let inner: Vec<_> = match self.declaration(ty) {
            Some(declaration) => declaration
                .fields()
                .map(|field| field.ty.given(ty.arguments))
                .collect(),
            None => ty.arguments.to_vec(),
        };
        let inner = inner.into_iter().flat_map(|part| self.parts(part));
        std::iter::once(ty).chain(inner).collect()
    }

    pub fn holds(&self, ty: Type, wanted: impl Fn(Head) -> bool) -> bool {
        self.parts(ty).iter().any(|part| wanted(part.head))
    }

    /// Whether there is a clause anywhere inside the type.
    pub fn is_refined(&self, ty: Type) -> bool {
        let declarations = self
            .parts(ty)
            .into_iter()
            .filter_map(|part| self.declaration(part));
        declarations
            .flat_map(Declaration::fields)
            .any(|field| field.clause.is_some())
    }

    /// Whether `json.decode` takes the type. If not, asking for it is `E_JSON`.
    pub fn is_decodable(&self, ty: Type) -> bool {
        self.parts(ty)
            .into_iter()
            .all(|part| match (part.head, self.declaration(part)) {
                (head, _) if head.is_opaque() || head == Head::Res => false,
                (Head::List | Head::Opt, _) => true,
                (_, Some(declared)) if !declared.generic && declared.shape != Shape::Sum => true,
                _ => !self.is_refined(part),
            })
    }

    /// Whether a map with keys of this type is an object in JSON.
    pub fn is_text(&self, ty: Type) -> bool {
        match self.declaration(ty) {
            Some(Declaration {
                shape: Shape::Alias | Shape::Newtype,
                variants,
                ..
            }) => self.is_text(variants[0].fields[0].ty),
            _ => ty == Type::STR,
        }
    }

    /// The written impl for the type's head, whether or not its bounds are met.
    pub fn written(&self, ty: Type, of_trait: &str) -> Option<&Impl> {
        let mut impls = self.impls.iter();
        impls.find(|written| written.of_trait == of_trait && written.target.head == ty.head)
    }

    /// Whether the type meets a bound, in a function whose own parameters have `bounds`.
    pub fn implements(&self, ty: Type, of_trait: &str, bounds: &[Vec<String>]) -> bool {
        if let Some(written) = self.written(ty, of_trait) {
            let mut needs = ty.arguments.iter().zip(&written.method.bounds);
            return needs.all(|(argument, needed)| self.meets(*argument, needed, bounds));
        }
        let inherited = || {
            ty.arguments
                .iter()
                .all(|part| self.implements(*part, of_trait, bounds))
        };
        match (ty.head, of_trait) {
            (Head::Parameter(index), _) => bounds[index].iter().any(|bound| bound == of_trait),
            (Head::Declared(index), "Eq") => self.declarations[index].derives_eq && inherited(),
            (head, "Eq") => !head.is_opaque() && inherited(),
            (head, "Ord") => matches!(head, Head::Int | Head::Str),
            _ => false,
        }
    }

    /// The instances of written `Eq` impls that `==` on the type uses.
    pub fn reached_by_eq(&self, ty: Type) -> Vec<(Type, &Impl)> {
        let parts = match (self.written(ty, "Eq"), self.declaration(ty), ty.head) {
            (Some(written), ..) => return vec![(ty, written)],
            (_, Some(declared), _) if declared.derives_eq => declared
                .fields()
                .map(|field| self.bare(field.ty).given(ty.arguments))
                .collect(),
            (_, _, Head::List | Head::Opt | Head::Tuple) => ty.arguments.to_vec(),
            _ => Vec::new(),
        };
        parts
            .into_iter()
            .flat_map(|part| self.reached_by_eq(part))
            .collect()
    }

    pub fn meets(&self, ty: Type, needed: &[String], bounds: &[Vec<String>]) -> bool {
        needed
            .iter()
            .all(|of_trait| self.implements(ty, of_trait, bounds))
    }
}

impl Declaration {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }
}

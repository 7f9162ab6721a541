//! Type descriptors: what generated code tells the runtime about a type.

mod definition;
mod library;

use std::num::NonZero;

use sspur_library::abi::{FIRST_ADDRESS, FIRST_PARAMETER, Kind, Method, Shape, layout};

use crate::memory;
use crate::values::{R, W, fields};
pub use definition::{Clause, Definition, Field, MethodTable, Variant};

/// A descriptor that is an address points to this. Its arguments follow.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Head {
    kind: W,
    argument_count: usize,
    extra: W,
}

assert_layout!(Head is layout::Descriptor { kind, argument_count, extra });

const HEAD_WORDS: usize = size_of::<Head>() / 8;

/// The descriptor of a field in a definition. It may mention the definition's type parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
struct OpenType(NonZero<W>);

impl OpenType {
    #[inline]
    fn head(self) -> Option<&'static Head> {
        // SAFETY: a descriptor from `FIRST_ADDRESS` on is the address of its head.
        (self.0.get() >= FIRST_ADDRESS).then(|| unsafe { &*(self.0.get() as *const Head) })
    }

    /// # Safety
    /// `T` is `OpenType`, or this descriptor is closed and `T` is `Type`.
    #[inline]
    unsafe fn arguments<T>(self) -> &'static [T] {
        let Some(head) = self.head() else { return &[] };
        let first = (self.0.get() as *const Head).wrapping_add(1).cast();
        // SAFETY: that many descriptors follow the head.
        unsafe { std::slice::from_raw_parts(first, head.argument_count) }
    }

    /// The type with the arguments of `owner` put for the parameters.
    fn closed_by(self, owner: Type) -> Type {
        let number = self.0.get();
        if (FIRST_PARAMETER..FIRST_ADDRESS).contains(&number) {
            return owner.argument((number - FIRST_PARAMETER) as usize);
        }
        // SAFETY: they are read as open.
        let arguments = unsafe { self.arguments::<OpenType>() };
        if arguments.is_empty() {
            return Type(self);
        }
        // A recursive type mostly holds itself, which then needs no new descriptor.
        let mut numbered = arguments.iter().zip(FIRST_PARAMETER..);
        if self.head() == owner.0.head() && numbered.all(|(it, number)| it.0.get() == number) {
            return owner;
        }
        let closed = memory::alloc(HEAD_WORDS + arguments.len());
        // SAFETY: a descriptor with arguments has a head.
        closed[..HEAD_WORDS].copy_from_slice(unsafe { fields(number, 0, HEAD_WORDS) });
        for (word, argument) in closed[HEAD_WORDS..].iter_mut().zip(arguments) {
            *word = argument.closed_by(owner).0.0.get();
        }
        // SAFETY: this is a copy of a descriptor, in which every argument is closed.
        unsafe { Type::from_word(closed.as_ptr() as W) }
    }
}

/// A closed type descriptor, which is one that mentions no type parameter. It is the number of a
/// kind, or the address of a `Head`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Type(OpenType);

impl Type {
    pub const INT: Type = Type::plain(Kind::Int);
    pub const F64: Type = Type::plain(Kind::F64);
    pub const STR: Type = Type::plain(Kind::Str);

    const fn plain(kind: Kind) -> Type {
        assert!(!kind.has_arguments());
        Type(OpenType(NonZero::new(kind as W).expect("no kind is 0")))
    }

    /// # Safety
    /// `word` is a closed descriptor.
    #[inline]
    pub unsafe fn from_word(word: W) -> Type {
        // SAFETY: no descriptor is 0.
        Type(OpenType(unsafe { NonZero::new_unchecked(word) }))
    }

    #[inline]
    pub fn kind(self) -> Kind {
        let number = self.0.head().map_or(self.0.0.get(), |head| head.kind);
        // SAFETY: the descriptor is closed, so this is the number of a kind.
        unsafe { std::mem::transmute(number as u8) }
    }

    #[inline]
    pub fn arguments(self) -> &'static [Type] {
        // SAFETY: a `Type` is closed.
        unsafe { self.0.arguments() }
    }

    #[inline]
    pub fn argument(self, index: usize) -> Type {
        self.arguments()[index]
    }

    /// The type without the `Refined` and `Plain` around it.
    #[inline]
    pub fn bare(mut self) -> Type {
        while matches!(self.kind(), Kind::Refined | Kind::Plain) {
            self = self.argument(0);
        }
        self
    }

    /// The extra word of a type that must be of this kind.
    #[inline]
    fn extra(self, kind: Kind) -> W {
        let head = self.0.head().filter(|head| head.kind as u8 == kind as u8);
        head.expect("the caller has checked the kind").extra
    }

    /// The definition of a `Named` type.
    #[inline]
    pub fn definition(self) -> &'static Definition {
        // SAFETY: the extra word of a `Named` type points to a static definition.
        unsafe { &*(self.extra(Kind::Named) as *const Definition) }
    }

    /// The clause of a `Refined` type.
    pub fn clause(self) -> &'static Clause {
        // SAFETY: the extra word of a `Refined` type points to a static clause.
        unsafe { &*(self.extra(Kind::Refined) as *const Clause) }
    }

    /// The type that this one wraps, if it is a newtype.
    #[inline]
    pub fn newtype_content(self) -> Option<Type> {
        if self.kind() != Kind::Named || self.definition().shape() != Shape::Newtype {
            return None;
        }
        self.variant(0).fields().next().map(|field| field.ty)
    }

    /// Whether a `where` clause applies to any part of a value of this type.
    pub fn has_refinements(self) -> bool {
        match self.kind() {
            Kind::Refined => true,
            Kind::Named if self.definition().has_refinements() => true,
            _ => self.arguments().iter().any(|part| part.has_refinements()),
        }
    }

    /// Whether both describe one type, refinements aside.
    pub fn same_as(self, other: Type) -> bool {
        let (a, b) = (self.bare(), other.bare());
        if a == b {
            return true;
        }
        if a.kind() == Kind::Row && b.kind() == Kind::Row {
            return a.is_within(b) && b.is_within(a);
        }
        let same_head = a.0.head().is_some() && a.0.head() == b.0.head();
        let mut arguments = a.arguments().iter().zip(b.arguments());
        same_head && arguments.all(|(a, b)| a.same_as(*b))
    }

    /// Whether `row` has this effect, or every effect of this row.
    fn is_within(self, row: Type) -> bool {
        match (self.kind(), row.kind()) {
            (Kind::Row, _) => self.arguments().iter().all(|part| part.is_within(row)),
            (_, Kind::Row) => row.arguments().iter().any(|&part| self.is_within(part)),
            _ => self.same_as(row),
        }
    }

    /// The impl of `method` that the program wrote for this type.
    pub fn written(self, method: Method) -> Option<Written> {
        let self_type = Some(self.bare()).filter(|bare| bare.kind() == Kind::Named)?;
        let code = self_type.definition().methods.find(method as W)?;
        Some(Written { code, self_type })
    }
}

/// A program's own impl of a method of a built-in trait. These are pure, so none unwinds.
pub struct Written {
    code: W,
    self_type: Type,
}

impl Written {
    /// # Safety
    /// The method takes one argument, and `a` has its type.
    pub unsafe fn call1(&self, a: W) -> W {
        // SAFETY: the code of such a method has this type.
        let code: extern "C" fn(Type, W) -> R = unsafe { std::mem::transmute(self.code) };
        code(self.self_type, a).value
    }

    /// # Safety
    /// The method takes two arguments, and `a` and `b` have their types.
    pub unsafe fn call2(&self, a: W, b: W) -> W {
        // SAFETY: the code of such a method has this type.
        let code: extern "C" fn(Type, W, W) -> R = unsafe { std::mem::transmute(self.code) };
        code(self.self_type, a, b).value
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_type_bare(ty: Type) -> Type {
    ty.bare()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_same_type(a: Type, b: Type) -> W {
    a.same_as(b).into()
}

//! Reads type descriptors, and the definitions of a program's own types.

mod path;
mod records;
mod refinements;
mod unchecked;

use sspur_library::abi::{FIRST_ADDRESS, FIRST_PARAMETER, Kind, Shape};

use crate::memory;
use crate::text::Str;
use crate::value::{R, W, field, fields};
pub use path::{Notation, Path};
pub use unchecked::Unchecked;

/// A type descriptor: a kind's number, or the address of `[kind, count, extra, arguments...]`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Type(pub W);

impl Type {
    pub const INT: Type = Type(Kind::Int as W);
    pub const STR: Type = Type(Kind::Str as W);

    #[inline]
    pub fn kind(self) -> Kind {
        let number = if self.0 < FIRST_ADDRESS {
            self.0
        } else {
            field(self.0, 0)
        };
        // SAFETY: the descriptor is closed, so this is the number of a kind.
        unsafe { std::mem::transmute(number as u8) }
    }

    #[inline]
    pub fn arguments(self) -> &'static [Type] {
        if self.0 < FIRST_ADDRESS {
            return &[];
        }
        let words = fields(self.0, 3, field(self.0, 1) as usize);
        // SAFETY: a `Type` is a word.
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
    }

    #[inline]
    pub fn argument(self, index: usize) -> Type {
        Type(field(self.0, 3 + index))
    }

    /// The type without the `Refined` and `Plain` around it.
    #[inline]
    pub fn bare(mut self) -> Type {
        while matches!(self.kind(), Kind::Refined | Kind::Plain) {
            self = self.argument(0);
        }
        self
    }

    /// The definition of a `Named` type.
    pub fn definition(self) -> &'static Definition {
        // SAFETY: the extra word of a `Named` type points to a static definition.
        unsafe { &*(field(self.0, 2) as *const Definition) }
    }

    /// The clause of a `Refined` type.
    fn clause(self) -> &'static Clause {
        // SAFETY: the extra word of a `Refined` type points to a static clause.
        unsafe { &*(field(self.0, 2) as *const Clause) }
    }

    /// The type of a field of this `Named` type, with its arguments put for the parameters.
    #[inline]
    pub fn field_type(self, field: &Field) -> Type {
        if field.open_type.0 < FIRST_PARAMETER || self.arguments().is_empty() {
            return field.open_type;
        }
        field.open_type.closed_by(self)
    }

    fn closed_by(self, owner: Type) -> Type {
        if (FIRST_PARAMETER..FIRST_ADDRESS).contains(&self.0) {
            return owner.argument((self.0 - FIRST_PARAMETER) as usize);
        }
        let arguments = self.arguments();
        if arguments.is_empty() {
            return self;
        }
        // A recursive type mostly holds itself, which then needs no new descriptor.
        let is_own_parameter = |(argument, number): (&Type, W)| argument.0 == number;
        if self.same_head(owner)
            && arguments
                .iter()
                .zip(FIRST_PARAMETER..)
                .all(is_own_parameter)
        {
            return owner;
        }
        let closed = memory::alloc(3 + arguments.len());
        let head = fields(self.0, 0, 3).iter().copied();
        for (index, word) in head
            .chain(arguments.iter().map(|it| it.closed_by(owner).0))
            .enumerate()
        {
            // SAFETY: the new descriptor has three words and one per argument.
            unsafe { closed.add(index).write(word) };
        }
        Type(closed as W)
    }

    /// Whether a `where` clause applies to any part of a value of this type.
    fn has_refinements(self) -> bool {
        match self.kind() {
            Kind::Refined => true,
            Kind::Named if self.definition().has_refinements != 0 => true,
            _ => self.arguments().iter().any(|part| part.has_refinements()),
        }
    }

    fn same_head(self, other: Type) -> bool {
        self.0 >= FIRST_ADDRESS
            && other.0 >= FIRST_ADDRESS
            && fields(self.0, 0, 3) == fields(other.0, 0, 3)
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
        let mut arguments = a.arguments().iter().zip(b.arguments());
        a.same_head(b) && arguments.all(|(a, b)| a.same_as(*b))
    }

    /// Whether `row` has this effect, or every effect of this row.
    fn is_within(self, row: Type) -> bool {
        match (self.kind(), row.kind()) {
            (Kind::Row, _) => self.arguments().iter().all(|part| part.is_within(row)),
            (_, Kind::Row) => row.arguments().iter().any(|&part| self.is_within(part)),
            _ => self.same_as(row),
        }
    }
}

/// A record, sum or newtype.
#[repr(C)]
pub struct Definition {
    shape: W,
    derives_eq: W,
    /// Whether its fields have refinements at any depth, those of its type arguments aside.
    has_refinements: W,
    pub name: Str,
    pub methods: Table,
    variant_count: usize,
    variants: [&'static Variant; 0],
}

impl Definition {
    pub fn shape(&self) -> Shape {
        [Shape::Record, Shape::Sum, Shape::Newtype][self.shape as usize]
    }

    pub fn derives_eq(&self) -> bool {
        self.derives_eq != 0
    }

    /// In declaration order. A record or newtype has one.
    pub fn variants(&self) -> &[&'static Variant] {
        // SAFETY: that many follow the definition.
        unsafe { std::slice::from_raw_parts(self.variants.as_ptr(), self.variant_count) }
    }

    /// The index of the only variant with fields, whose values then have no index word.
    pub fn sole_variant_with_fields(&self) -> Option<usize> {
        let mut with_fields =
            (0..self.variant_count).filter(|&index| self.variants()[index].field_count > 0);
        with_fields.next().filter(|_| with_fields.next().is_none())
    }

    /// The variant of `value`, and the words of its fields.
    pub fn open<'a>(&self, value: &'a W) -> (&'static Variant, &'a [W]) {
        let (index, first) = match self.shape() {
            Shape::Newtype => return (self.variants()[0], std::slice::from_ref(value)),
            Shape::Record => (0, 0),
            Shape::Sum if (*value as usize) < self.variant_count => (*value as usize, 0),
            Shape::Sum => match self.sole_variant_with_fields() {
                Some(index) => (index, 0),
                None => (field(*value, 0) as usize, 1),
            },
        };
        let variant = self.variants()[index];
        (variant, fields(*value, first, variant.field_count))
    }
}

#[repr(C)]
pub struct Variant {
    pub name: Str,
    /// Where its name comes among those of its sum, in order.
    pub rank: W,
    field_count: usize,
    fields: [Field; 0],
}

impl Variant {
    pub fn fields(&self) -> &[Field] {
        // SAFETY: that many follow the variant.
        unsafe { std::slice::from_raw_parts(self.fields.as_ptr(), self.field_count) }
    }
}

#[repr(C)]
pub struct Field {
    pub name: Str,
    /// May mention the definition's parameters: read it through `Type::field_type`.
    open_type: Type,
    clause: Option<&'static Clause>,
}

/// A `where` clause.
#[repr(C)]
struct Clause {
    text: Str,
    /// Takes the record or refined alias that the clause is written in, and the value.
    holds: extern "C" fn(Type, W) -> R,
    /// Whether it may run code that was compiled trusting the refinements of the records that it is given.
    trusts_records: W,
}

/// The address of `[count, key, code, key, code...]`, or 0 for none.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Table(W);

impl Table {
    /// The address of the code for `key`.
    pub fn find(self, key: W) -> Option<W> {
        let count = if self.0 == 0 {
            0
        } else {
            field(self.0, 0) as usize
        };
        fields(self.0, 1, 2 * count)
            .chunks_exact(2)
            .find(|entry| entry[0] == key)
            .map(|entry| entry[1])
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

//! The definitions of a program's records, sums and newtypes, which are static data.

use sspur_library::abi::{FIRST_PARAMETER, Shape, layout};

use super::{OpenType, Type};
use crate::values::{R, Str, W, field, fields};

/// The `count` items that follow a record of static data.
///
/// # Safety
/// That many are there.
#[inline]
unsafe fn following<Head, Item>(head: &'static Head, count: usize) -> &'static [Item] {
    // By way of an integer, since the reference covers only the head.
    let first = std::ptr::from_ref(head) as usize + size_of::<Head>();
    // SAFETY: the caller says that they are there, and static data never changes.
    unsafe { std::slice::from_raw_parts(first as *const Item, count) }
}

/// A record, sum or newtype. The addresses of its variants follow.
#[repr(C)]
pub struct Definition {
    shape: W,
    derives_eq: W,
    has_refinements: W,
    name: Str,
    pub methods: MethodTable,
    variant_count: usize,
}

assert_layout!(Definition is layout::Definition { shape, derives_eq, has_refinements, name, methods, variant_count });

impl Definition {
    pub fn name(&self) -> &'static str {
        self.name.as_str()
    }

    #[inline]
    pub fn shape(&self) -> Shape {
        [Shape::Record, Shape::Sum, Shape::Newtype][self.shape as usize]
    }

    pub fn derives_eq(&self) -> bool {
        self.derives_eq != 0
    }

    /// Whether its fields have refinements at any depth, those of its type arguments aside.
    pub fn has_refinements(&self) -> bool {
        self.has_refinements != 0
    }

    #[inline]
    fn variants(&'static self) -> &'static [&'static VariantData] {
        // SAFETY: that many follow the definition.
        unsafe { following(self, self.variant_count) }
    }

    /// The index of the only variant with fields, whose values then have no index word.
    pub fn sole_variant_with_fields(&'static self) -> Option<usize> {
        let variants = self.variants();
        let mut with_fields = (0..variants.len()).filter(|&index| variants[index].field_count > 0);
        with_fields.next().filter(|_| with_fields.next().is_none())
    }
}

/// Its fields follow.
#[repr(C)]
struct VariantData {
    name: Str,
    rank: W,
    field_count: usize,
}

assert_layout!(VariantData is layout::Variant { name, rank, field_count });

#[repr(C)]
struct FieldData {
    name: Str,
    ty: OpenType,
    clause: Option<&'static Clause>,
}

assert_layout!(FieldData is layout::Field { name, ty, clause });

/// A variant of a `Named` type. A record or newtype has one variant.
#[derive(Clone, Copy)]
pub struct Variant {
    owner: Type,
    data: &'static VariantData,
}

/// A field of a `Variant`, whose type has the arguments of the variant's type put in.
pub struct Field {
    pub name: Str,
    pub ty: Type,
    pub clause: Option<&'static Clause>,
}

impl Type {
    /// A variant of a `Named` type, by its position in the declaration.
    #[inline]
    pub fn variant(self, index: usize) -> Variant {
        let data = self.definition().variants()[index];
        Variant { owner: self, data }
    }

    /// The variants of a `Named` type, as they are declared.
    pub fn variants(self) -> impl Iterator<Item = Variant> + Clone {
        (0..self.definition().variant_count).map(move |index| self.variant(index))
    }

    /// The variant of a value of this `Named` type, and the words of its fields.
    ///
    /// # Safety
    /// `value` has this type.
    #[inline(always)]
    pub unsafe fn open(self, word: &W) -> (Variant, &[W]) {
        let (definition, value) = (self.definition(), *word);
        let (index, first) = match definition.shape() {
            Shape::Newtype => return (self.variant(0), std::slice::from_ref(word)),
            Shape::Record => (0, 0),
            Shape::Sum if (value as usize) < definition.variant_count => (value as usize, 0),
            Shape::Sum => match definition.sole_variant_with_fields() {
                Some(index) => (index, 0),
                // SAFETY: such a value points to its index.
                None => (
                    unsafe { field(value, layout::TAG as usize) } as usize,
                    layout::TAG_WORDS as usize,
                ),
            },
        };
        let variant = self.variant(index);
        // SAFETY: the value has the fields of its variant.
        (variant, unsafe {
            fields(value, first, variant.data.field_count)
        })
    }
}

impl Variant {
    pub fn owner(self) -> Type {
        self.owner
    }

    pub fn name(self) -> &'static str {
        self.data.name.as_str()
    }

    /// The position of its name when the names of its sum are sorted.
    pub fn rank(self) -> W {
        self.data.rank
    }

    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = Field> {
        // SAFETY: that many follow the variant.
        let fields: &[FieldData] = unsafe { following(self.data, self.data.field_count) };
        fields.iter().map(move |&FieldData { name, ty, clause }| {
            let is_closed = ty.0.get() < FIRST_PARAMETER || self.owner.arguments().is_empty();
            let ty = if is_closed {
                Type(ty)
            } else {
                ty.closed_by(self.owner)
            };
            Field { name, ty, clause }
        })
    }
}

/// A `where` clause.
#[repr(C)]
pub struct Clause {
    pub text: Str,
    code: unsafe extern "C" fn(Type, W) -> R,
    trusts_records: W,
}

assert_layout!(Clause is layout::Clause { text, code, trusts_records });

impl Clause {
    /// # Safety
    /// The clause is written in the record or refined alias `owner`, and `value` has the type that
    /// it refines. If it `trusts_records`, those within `value` meet their own clauses.
    pub unsafe fn holds(&self, owner: Type, value: W) -> bool {
        // SAFETY: these are the arguments that the code takes.
        unsafe { (self.code)(owner, value) }.value != 0
    }

    /// Whether it may run code that was compiled trusting the refinements of the records that it is given.
    pub fn trusts_records(&self) -> bool {
        self.trusts_records != 0
    }
}

/// The address of a `layout::MethodTable`, or 0 for an empty table.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct MethodTable(W);

impl MethodTable {
    /// The address of the code for `key`.
    pub fn find(self, key: W) -> Option<W> {
        if self.0 == 0 {
            return None;
        }
        // SAFETY: only generated code makes a table, and it has this layout.
        let entries: &[layout::MethodEntry<W>] = unsafe {
            let table = &*(self.0 as *const layout::MethodTable<W>);
            following(table, table.count as usize)
        };
        entries
            .iter()
            .find_map(|entry| (entry.key == key).then_some(entry.code))
    }
}

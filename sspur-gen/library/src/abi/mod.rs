//! What generated code and the runtime must agree on: numbers, the layouts of objects, and the
//! signature of each function.

mod definitions;
mod helpers;
pub mod layout;
mod signature;
pub mod sites;

pub use definitions::{LibraryDefinition, definition_symbol, definitions, parts_of};
pub use signature::{Returns, Signature, Word, signature, signatures};

/// The deepest nesting of calls; one more traps with `stack overflow`.
pub const MAX_DEPTH: i64 = 1_000_100;

/// The status with which a handler's arm resumes the operation.
pub const RESUME: i64 = -1;
/// The status with which a `return` leaves the closures around it.
pub const RETURN: i64 = -2;

/// The operation id of `log`.
pub const LOG: i64 = 1;
/// The operation id of `yield`.
pub const YIELD: i64 = 2;
/// The id of the effect `fail` in a descriptor. `log` and `yield` have those of their operations.
pub const FAIL: i64 = 3;

/// The descriptor of a definition's first type parameter; parameter `i` is `FIRST_PARAMETER + i`.
pub const FIRST_PARAMETER: i64 = 256;
/// The word of a descriptor at which its arguments start.
pub const FIRST_ARGUMENT: u32 = size_of::<layout::Descriptor<u8>>() as u32;
/// Descriptors from here on are addresses.
pub const FIRST_ADDRESS: i64 = 65536;

/// What a type descriptor describes. The kinds from `Tuple` on take arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    Int = 8,
    F64,
    Bool,
    Unit,
    Str,
    StrBuf,
    BigInt,
    Dec,
    Ratio,
    Regex,
    Bytes,
    Time,
    Duration,
    Rng,
    File,
    Db,
    Bits,
    Tuple,
    Function,
    Atomic,
    Chan,
    List,
    Opt,
    Res,
    Map,
    HashMap,
    Set,
    HashSet,
    Heap,
    Secret,
    Pii,
    Untrusted,
    Guess,
    View,
    Named,
    Refined,
    Plain,
    /// The effects of a function, as a set. A row among them stands for its own effects.
    Row,
    Effect,
}

impl Kind {
    /// The kind of the library type that is written `type_name`.
    pub fn of(type_name: &str) -> Option<Kind> {
        let data = || crate::data_type(type_name).map(|_| Kind::Named);
        let found = crate::library_type(type_name);
        found.map(|found| found.kind).or_else(data)
    }

    /// Whether a descriptor of this kind is an address, and not the kind's number.
    pub const fn has_arguments(self) -> bool {
        self as u8 >= Kind::Tuple as u8
    }
}

/// The key of a written impl of a built-in trait in a type's method table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    Eq = 1,
    Cmp,
    Show,
    Hash,
    ToJson,
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Index,
}

/// The first word of a type's definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Record = 0,
    Sum,
    Newtype,
}

/// How a host's call of a library's function ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostStatus {
    Ok = 0,
    Error,
    Trap,
}

/// The bytes, none of which occurs in UTF-8, that mark the holes of a text template.
pub mod marker {
    /// Takes an `Int`.
    pub const INT: u8 = 0xF5;
    /// Takes a `Str`, and writes it unquoted.
    pub const STR: u8 = 0xF6;
    /// Takes a type and a value, and writes the display text.
    pub const PLAIN: u8 = 0xF7;
    /// As `PLAIN`, but as if inside another value.
    pub const NESTED: u8 = 0xF8;
    /// As `NESTED`, cut to the length that a message allows.
    pub const CUT: u8 = 0xF9;
    /// Stands on both sides of a package's name, which is written, with a dot, unless it is the root.
    pub const PACKAGE: u8 = 0xFA;
    /// Ends the template.
    pub const END: u8 = 0xFF;
}

/// The values of a state word. One below zero counts the updates in a row of a shared collection.
pub mod state {
    /// Nothing else can see the collection. Every greater state says so too.
    pub const EXCLUSIVE: i64 = 1;
    /// A state above this is the address of the states of the parts of the collection's elements.
    pub const MOST_PLAIN: i64 = i32::MAX as i64;
}

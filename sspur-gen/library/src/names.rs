//! The library's types and namespaces, and the names that are out of scope.

use crate::abi::Kind;

/// A type that every program can name.
#[derive(Clone, Copy, Debug)]
pub struct LibraryType {
    pub name: &'static str,
    pub kind: Kind,
    /// How many type arguments it takes.
    pub arity: usize,
    /// The name and type of each read-only field, in the order of the value's words.
    pub fields: &'static [(&'static str, &'static str)],
}

const fn opaque(name: &'static str, kind: Kind, arity: usize) -> LibraryType {
    LibraryType {
        name,
        kind,
        arity,
        fields: &[],
    }
}

const fn record(
    name: &'static str,
    kind: Kind,
    fields: &'static [(&'static str, &'static str)],
) -> LibraryType {
    LibraryType {
        name,
        kind,
        arity: 0,
        fields,
    }
}

/// Every library type.
#[rustfmt::skip]
pub const TYPES: &[LibraryType] = &[
    opaque("Int", Kind::Int, 0),
    opaque("F64", Kind::F64, 0),
    opaque("Bool", Kind::Bool, 0),
    opaque("Unit", Kind::Unit, 0),
    opaque("Str", Kind::Str, 0),
    opaque("StrBuf", Kind::StrBuf, 0),
    opaque("List", Kind::List, 1),
    opaque("Opt", Kind::Opt, 1),
    opaque("Res", Kind::Res, 2),
    opaque("Map", Kind::Map, 2),
    opaque("HashMap", Kind::HashMap, 2),
    opaque("Set", Kind::Set, 1),
    opaque("HashSet", Kind::HashSet, 1),
    opaque("Heap", Kind::Heap, 1),
    opaque("Secret", Kind::Secret, 1),
    opaque("Pii", Kind::Pii, 1),
    opaque("Untrusted", Kind::Untrusted, 1),
    opaque("Guess", Kind::Guess, 1),
    opaque("Atomic", Kind::Atomic, 1),
    opaque("Chan", Kind::Chan, 1),
    opaque("BigInt", Kind::BigInt, 0),
    opaque("Dec", Kind::Dec, 0),
    opaque("Regex", Kind::Regex, 0),
    opaque("Bytes", Kind::Bytes, 0),
    opaque("Time", Kind::Time, 0),
    opaque("Duration", Kind::Duration, 0),
    opaque("File", Kind::File, 0),
    record("Ratio", Kind::Ratio, &[("num", "BigInt"), ("den", "BigInt")]),
    record("Rng", Kind::Rng, &[("state", "Int"), ("gamma", "Int")]),
];

/// The library type of that name.
pub fn library_type(name: &str) -> Option<&'static LibraryType> {
    TYPES.iter().find(|found| found.name == name)
}

/// The names that stand before the dot of a global function.
pub const NAMESPACES: &[&str] = &["json", "log"];

/// Namespaces that are refused, unless the program defines the name itself.
pub const REFUSED_NAMESPACES: &[&str] = &[
    "http", "db", "crypto", "uuid", "gzip", "deflate", "zstd", "csv", "config", "proc",
];

/// Types that are refused, unless the program defines the name itself.
pub const REFUSED_TYPES: &[&str] = &[
    "Request", "Response", "Server", "HttpErr", "Db", "DbErr", "Proc", "Locale", "Zone", "DevBuf",
    "Ptr", "Mmio", "Array", "Complex", "Bits", "View", "FlatMap", "MdSpan",
];

/// Global functions that are refused, unless the program defines the name itself.
pub const REFUSED_FUNCTIONS: &[&str] = &[
    "locale",
    "time_zone",
    "local_zone",
    "fixed_zone",
    "dev_f32",
    "dev_f64",
    "dev_i32",
    "dev_u32",
    "dev_int",
    "gpu_sync",
    "alloc",
    "free",
    "null",
    "drop",
    "leak",
    "mmio",
    "halt",
    "wait_irq",
    "irq_enable",
    "timer_start",
    "ticks",
    "tick_hz",
    "start_core",
    "core_id",
    "arch",
    "complex",
    "polar",
    "bits",
    "iota",
    "iterate",
    "empty_flat_map",
    "mdspan",
];

/// Effects that are refused, unless the program defines the name itself.
pub const REFUSED_EFFECTS: &[&str] = &[
    "net", "db", "db.read", "db.write", "rand", "dev", "unsafe", "mmio", "static",
];

/// Methods that are refused, each with its receiver's type.
pub const REFUSED_METHODS: &[(&str, &str)] = &[
    ("Time", "format_in"),
    ("Time", "iso_in"),
    ("List", "view"),
    ("List", "to_bits"),
    ("List", "to_flat_map"),
];

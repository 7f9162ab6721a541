//! The library's types and namespaces, and the names that are out of scope.

use crate::abi::Kind;

/// A type that every program can name.
#[derive(Clone, Copy, Debug)]
pub struct LibraryType {
    pub name: &'static str,
    /// It is `Named` if the runtime shows, compares and encodes it as a record of its `fields`.
    pub kind: Kind,
    /// The names of its type parameters.
    pub generics: &'static [&'static str],
    /// Its read-only fields, in the order of the value's words.
    pub fields: Fields,
}

/// The name and the written type of each field.
pub type Fields = &'static [(&'static str, &'static str)];

const fn opaque(name: &'static str, kind: Kind, generics: &'static [&'static str]) -> LibraryType {
    LibraryType {
        name,
        kind,
        generics,
        fields: &[],
    }
}

const fn record(name: &'static str, kind: Kind, fields: Fields) -> LibraryType {
    LibraryType {
        fields,
        ..opaque(name, kind, &[])
    }
}

const fn generic_record(
    name: &'static str,
    generics: &'static [&'static str],
    fields: Fields,
) -> LibraryType {
    LibraryType {
        generics,
        ..record(name, Kind::Named, fields)
    }
}

/// Every library type that only the library's functions can make.
#[rustfmt::skip]
pub const TYPES: &[LibraryType] = &[
    opaque("Int", Kind::Int, &[]),
    opaque("F64", Kind::F64, &[]),
    opaque("Bool", Kind::Bool, &[]),
    opaque("Unit", Kind::Unit, &[]),
    opaque("Str", Kind::Str, &[]),
    opaque("StrBuf", Kind::StrBuf, &[]),
    opaque("List", Kind::List, &["A"]),
    opaque("Opt", Kind::Opt, &["A"]),
    opaque("Res", Kind::Res, &["A", "E"]),
    opaque("Map", Kind::Map, &["K", "V"]),
    opaque("HashMap", Kind::HashMap, &["K", "V"]),
    opaque("Set", Kind::Set, &["A"]),
    opaque("HashSet", Kind::HashSet, &["A"]),
    opaque("Heap", Kind::Heap, &["A"]),
    opaque("Secret", Kind::Secret, &["A"]),
    opaque("Pii", Kind::Pii, &["A"]),
    opaque("Untrusted", Kind::Untrusted, &["A"]),
    opaque("Guess", Kind::Guess, &["A"]),
    opaque("Atomic", Kind::Atomic, &["A"]),
    opaque("Chan", Kind::Chan, &["A"]),
    opaque("BigInt", Kind::BigInt, &[]),
    opaque("Dec", Kind::Dec, &[]),
    opaque("Regex", Kind::Regex, &[]),
    opaque("Bytes", Kind::Bytes, &[]),
    opaque("Time", Kind::Time, &[]),
    opaque("Duration", Kind::Duration, &[]),
    opaque("File", Kind::File, &[]),
    record("Ratio", Kind::Ratio, &[("num", "BigInt"), ("den", "BigInt")]),
    record("Rng", Kind::Rng, &[("state", "Int"), ("gamma", "Int")]),
    opaque("Bits", Kind::Bits, &[]),
    opaque("Db", Kind::Db, &[]),
    opaque("View", Kind::View, &["A"]),
    record("Complex", Kind::Named, &[("re", "F64"), ("im", "F64")]),
    record("Locale", Kind::Named, &[("tag", "Str")]),
    record("Proc", Kind::Named, &[("pid", "Int")]),
    record("Zone", Kind::Named, &[("name", "Str")]),
    generic_record("FlatMap", &["K", "V"], &[("keys", "List[K]"), ("values", "List[V]")]),
    generic_record("MdSpan", &["A"], &[
        ("data", "List[A]"), ("offset", "Int"), ("shape", "List[Int]"), ("strides", "List[Int]"),
    ]),
];

/// A record or sum of the library that a program builds and takes apart as it does its own.
#[derive(Clone, Copy, Debug)]
pub struct DataType {
    pub name: &'static str,
    /// A record has one, which has the type's name.
    pub variants: &'static [(&'static str, Fields)],
    /// The `Str` or `Bytes` field that is empty if a literal leaves it out.
    pub optional_field: Option<&'static str>,
}

impl DataType {
    pub fn is_record(&self) -> bool {
        self.variants[0].0 == self.name
    }
}

const MESSAGE: Fields = &[("msg", "Str")];
const HEADERS: (&str, &str) = ("headers", "List[(Str, Str)]");

#[rustfmt::skip]
pub const DATA_TYPES: &[DataType] = &[
    DataType { name: "DbErr", optional_field: None, variants: &[
        ("Sql", MESSAGE), ("Constraint", MESSAGE), ("Busy", MESSAGE), ("NoRow", &[]), ("Mismatch", MESSAGE),
    ] },
    DataType { name: "HttpErr", optional_field: None, variants: &[
        ("Dns", MESSAGE), ("Connect", MESSAGE), ("Tls", MESSAGE), ("Timeout", MESSAGE),
        ("HttpStatus", &[("code", "Int"), ("body", "Str")]), ("Io", MESSAGE),
    ] },
    DataType { name: "Request", optional_field: Some("peer"), variants: &[("Request", &[
        ("method", "Str"), ("url", "Str"), HEADERS, ("body", "Str"),
        ("timeout_ms", "Int"), ("retries", "Int"), ("redirects", "Int"), ("peer", "Str"),
    ])] },
    DataType { name: "Response", optional_field: Some("data"), variants: &[("Response", &[
        ("status", "Int"), HEADERS, ("body", "Str"), ("data", "Bytes"),
    ])] },
    DataType { name: "Server", optional_field: None, variants: &[("Server", &[
        ("port", "Int"), ("host", "Str"), ("workers", "Int"), ("max_body", "Int"), ("timeout_ms", "Int"),
        ("max_requests", "Int"), ("cors", "List[Str]"), ("gzip", "Bool"), ("files", "List[(Str, Str)]"),
        ("health", "Str"), ("cert", "Str"), ("key", "Str"), ("access_log", "Bool"),
    ])] },
];

/// The library's record or sum of that name.
pub fn data_type(name: &str) -> Option<&'static DataType> {
    DATA_TYPES.iter().find(|found| found.name == name)
}

/// The library type of that name.
pub fn library_type(name: &str) -> Option<&'static LibraryType> {
    TYPES.iter().find(|found| found.name == name)
}

/// The names that stand before the dot of a global function.
pub const NAMESPACES: &[&str] = &[
    "json", "log", "http", "db", "crypto", "uuid", "gzip", "deflate", "zstd", "csv", "config",
    "proc",
];

/// Everyday words that mean the library's type or function only where a program gives them no
/// other meaning. An operation or a trait's method may have such a name, and `type Mode = View`
/// declares a variant.
#[rustfmt::skip]
pub const WEAK_NAMES: &[&str] = &[
    "Bits", "Complex", "Db", "FlatMap", "Locale", "MdSpan", "Proc", "View", "Zone",
    "bits", "complex", "empty_flat_map", "fixed_zone", "iota", "iterate", "local_zone", "locale",
    "mdspan", "polar", "time_zone",
];

/// Types that are refused, unless the program defines the name itself.
pub const REFUSED_TYPES: &[&str] = &["DevBuf", "Ptr", "Mmio", "Array"];

/// Global functions that are refused, unless the program defines the name itself.
#[rustfmt::skip]
pub const REFUSED_FUNCTIONS: &[&str] = &[
    "db.get", "db.put", "db.del", "db.scan", "dev_f32", "dev_f64", "dev_i32", "dev_u32", "dev_int", "gpu_sync", "null",
];

/// The functions of the sys and bare profiles, which are refused in the same way.
#[rustfmt::skip]
pub const SYSTEMS_FUNCTIONS: &[&str] = &[
    "alloc", "free", "drop", "leak", "mmio", "halt", "wait_irq", "irq_enable", "timer_start", "ticks",
    "tick_hz", "start_core", "core_id", "arch",
];

/// Effects that are refused, unless the program defines the name itself.
pub const REFUSED_EFFECTS: &[&str] = &["db.read", "db.write", "dev", "unsafe", "mmio", "static"];

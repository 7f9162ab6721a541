//! The linker's names for definitions.
//!
//! A package's name holds no `__` and no source name holds `$`, so different definitions never
//! share a symbol. Each starts with the name that a user would look for.

use smol_str::{SmolStr, format_smolstr};
use sspur_check::interface::Head;
use sspur_check::ty::Name;

/// A function or a test.
pub(crate) fn function(package: &str, name: &str) -> SmolStr {
    format_smolstr!("S_{package}__{name}")
}

pub(crate) fn example(package: &str, function: &str, number: u32) -> SmolStr {
    // The examples of a method are named `Type.method`.
    format_smolstr!("S_{package}__{}$ex{number}", function.replace('.', "$"))
}

pub(crate) fn impl_method(package: &str, method: &str, head: &Head, of_trait: &Name) -> SmolStr {
    let (head, home) = match head {
        Head::Builtin(name) => (name, ""),
        Head::Named(name) => (&name.name, name.package.as_str()),
    };
    format_smolstr!("S_{package}__{method}${head}${home}${}", of_trait.package)
}

pub(crate) fn default_method(package: &str, method: &str) -> SmolStr {
    format_smolstr!("S_{package}__{method}$default")
}

/// The impls of a trait's method for types from outside the trait's package.
pub(crate) fn impl_table(package: &str, method: &str) -> SmolStr {
    format_smolstr!("S_{package}__{method}$impls")
}

pub(crate) fn type_descriptor(name: &Name) -> SmolStr {
    if name.package.is_empty() {
        return sspur_library::abi::definition_symbol(&name.name).into();
    }
    format_smolstr!("S_{}__{}$type", name.package, name.name)
}

/// The run-time id of an operation or a trait's method, which is the same in every program and
/// clear of the built-in ones.
pub(crate) fn id(package: &str, name: &str) -> i64 {
    let digest = blake3::hash(function(package, name).as_bytes());
    let word = digest.as_bytes().first_chunk().copied().unwrap_or_default();
    (u64::from_le_bytes(word) >> 2 | 1 << 61) as i64
}

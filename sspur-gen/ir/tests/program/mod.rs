//! Lowers a program that stands alone.

use sspur_check::Package;
use sspur_check::interface::{Interface, Interfaces};
use sspur_ir::{Definition, Options};

struct NoPackages;

impl Interfaces for NoPackages {
    fn get(&self, _: &str) -> Option<&Interface> {
        None
    }
}

/// The definitions of `source`, which must check without a diagnostic.
pub fn lower(source: &str, options: &Options) -> Vec<Definition> {
    let package = Package {
        name: "main",
        has_manifest: false,
        dependencies: &[],
        interfaces: &NoPackages,
    };
    let checked = sspur_check::check(source, &sspur_syntax::parse(source).unwrap(), &package);
    assert!(checked.diagnostics.is_empty(), "{:?}", checked.diagnostics);
    sspur_ir::lower(&checked.items, &checked.interface, &NoPackages, options).definitions
}

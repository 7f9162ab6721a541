//! Checks names, types, effects and patterns, and yields a typed tree.

pub mod hir;
pub mod interface;
pub mod ty;

use interface::{Interface, Interfaces};
use smol_str::SmolStr;
use sspur_syntax::Diagnostic;

/// One package to check, and what it can see.
pub struct Package<'a> {
    pub name: &'a str,
    /// Whether it has a manifest. A file on its own has no dependencies and may use `__` in names.
    pub has_manifest: bool,
    /// What source code can write before a dot (`units`, `geo.shapes`), and the package so named.
    pub dependencies: &'a [(SmolStr, SmolStr)],
    pub interfaces: &'a dyn Interfaces,
}

/// The result of `check(file: &sspur_syntax::ast::File, package: &Package) -> Checked`.
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    /// The number that `sspur check` reports.
    pub definitions: usize,
    pub interface: Interface,
    /// Fit to lower only if no diagnostic is an error.
    pub items: Vec<hir::Item>,
}

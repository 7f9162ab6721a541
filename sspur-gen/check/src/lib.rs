//! Checks names, types, effects and patterns, and yields a typed tree.

#![forbid(unsafe_code)]

mod body;
mod coverage;
mod declare;
mod definitions;
mod display;
mod generic_calls;
pub mod hir;
mod holds;
mod imports;
pub mod interface;
mod library;
mod names;
mod report;
mod rewrite;
mod rule_table;
pub mod ty;
mod unify;
mod walk;
mod written;

pub use coverage::MAX_PATTERN_STEPS;
pub use holds::Holds;
pub use rewrite::MAX_TYPE_SIZE;

use interface::{Interface, Interfaces};
use smol_str::SmolStr;
use sspur_syntax::{Diagnostic, ast};

/// One package to check, and what it can see.
pub struct Package<'a> {
    pub name: &'a str,
    /// Whether it has a manifest. A file on its own has no dependencies and may use `__` in names.
    pub has_manifest: bool,
    /// What source code can write before a dot (`units`, `geo.shapes`), and the package so named.
    pub dependencies: &'a [(SmolStr, SmolStr)],
    pub interfaces: &'a dyn Interfaces,
}

/// The result of [`check`].
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    /// The number that `sspur check` reports.
    pub definitions: usize,
    pub interface: Interface,
    /// Fit to lower only if no diagnostic is an error.
    pub items: Vec<hir::Item>,
    /// The tests and `ex` clauses (`f.ex1`) that reach outside the program: files, input, clocks, C.
    pub impure_tests: Vec<SmolStr>,
}

/// Checks one package against the interfaces of its dependencies.
///
/// This recurses as deep as the syntax tree is, so run it on a thread with a large stack.
pub fn check(file: &ast::File, package: &Package) -> Checked {
    let mut report = report::Report::default();
    let outside = imports::import(file, package, &mut report);
    let (mut interface, declared) = declare::declare(file, package, &outside, &mut report);
    let (items, impure_tests) =
        definitions::check_all(&declared, &mut interface, &outside, &mut report);
    let own_items = file
        .items
        .iter()
        .filter(|item| !matches!(item.kind, ast::ItemKind::Use(_)));
    Checked {
        diagnostics: report.finish(),
        definitions: own_items.count() + outside.used_packages,
        interface,
        items,
        impure_tests,
    }
}

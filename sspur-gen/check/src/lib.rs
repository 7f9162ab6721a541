//! Checks names, types, effects and patterns, and yields a typed tree.
//!
//! Each folder imports only from those above it in this list:
//!
//! | Folder | Job |
//! |---|---|
//! | `types` | types, effect rows, substitution and unification |
//! | `hir` | what the checker produces: typed bodies, and a package's interface |
//! | `resolve` | finds what a name or a written type refers to |
//! | `analyses` | checks on finished trees, such as whether a `match` covers every value |
//! | `declare` | builds the interface from the declarations |
//! | `body` | infers the types and effects of each definition's code |

#![forbid(unsafe_code)]

mod allow;
mod analyses;
mod body;
mod declare;
pub mod hir;
mod reporter;
mod resolve;
mod types;

pub use analyses::coverage::MAX_PATTERN_STEPS;
pub use hir::interface;
pub use resolve::{Package, closest, library_fields, prelude};
pub use types::{Contents, MAX_TYPE_SIZE, ty};

use hir::interface::Interface;
use hir::trace::Trace;
use resolve::Names;
use smol_str::SmolStr;
use sspur_syntax::{Diagnostic, Namespace, ast};

/// The result of [`check`].
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    /// The warnings that are off by default, in source order. A file with errors has none.
    pub lints: Vec<Diagnostic>,
    /// The number that `sspur check` reports.
    pub definitions: usize,
    pub interface: Interface,
    /// These can be lowered only if no diagnostic is an error.
    pub items: Vec<hir::Item>,
    /// The tests and `ex` clauses (`f.ex1`) that reach outside the program: files, input, clocks, C.
    pub impure_tests: Vec<SmolStr>,
}

/// Checks one package against the interfaces of its dependencies. `file` was parsed from `source`.
///
/// This recurses as deep as the syntax tree is, so run it on a thread with a large stack.
pub fn check(source: &str, file: &ast::File, package: &Package) -> Checked {
    check_with(source, file, package, reporter::Reporter::default()).0
}

/// As [`check`], and adds to `trace` what each name means.
pub fn trace(source: &str, file: &ast::File, package: &Package, trace: Trace) -> (Checked, Trace) {
    let mut report = reporter::Reporter::default();
    report.trace = Some(Box::new(trace));
    let (checked, trace) = check_with(source, file, package, report);
    (checked, *trace.unwrap_or_default())
}

fn check_with(
    source: &str,
    file: &ast::File,
    package: &Package,
    mut report: reporter::Reporter,
) -> (Checked, Option<Box<Trace>>) {
    let imported = resolve::import(file, package, &mut report);
    let (mut interface, declared) = declare::declare(file, package, &imported, &mut report);
    let names = Names {
        own: &interface,
        imported: &imported,
    };
    body::check_derives(&declared, names, &mut report);
    report.end_sorted_run();
    let (items, impure_tests) =
        body::check_all(source, &declared, &mut interface, &imported, &mut report);
    let mut lints = Vec::new();
    if report.errors == 0 {
        analyses::unused::report_unused(file, &imported, &mut report);
        lints = std::mem::take(&mut report.lints);
        lints.sort_by_key(|lint| lint.span.start);
    }
    let own_items = file
        .items
        .iter()
        .filter(|item| !matches!(item.kind, ast::ItemKind::Use(_)));
    let mut trace = report.trace.take();
    if let Some(trace) = &mut trace {
        for (kind, names) in Namespace::ALL.into_iter().zip(&imported.imports) {
            let names = names
                .iter()
                .map(|(name, home)| home.declaration(kind, name));
            trace.imports.extend(names);
        }
    }
    let mut diagnostics = report.finish();
    allow::drop_allowed(source, [&mut diagnostics, &mut lints]);
    let checked = Checked {
        diagnostics,
        lints,
        definitions: own_items.count() + imported.used_packages,
        interface,
        items,
        impure_tests,
    };
    (checked, trace)
}

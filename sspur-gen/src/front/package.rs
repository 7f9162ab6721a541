//! Takes one package through parsing, checking and lowering, unless the store holds the result.

use super::{Code, Depth};
use crate::packages::{Package, PackageId, Packages, Role};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use sspur_check::interface::Interfaces;
use sspur_check::{Checked, hir};
use sspur_exec::Store;
use sspur_graph::{Digest, binary};
use sspur_syntax::{Diagnostic, Span};
use std::path::Path;

pub(crate) struct Cache<'a> {
    pub store: &'a Store,
    /// The identity of the running compiler.
    pub compiler: Digest,
    pub reuse: bool,
}

/// What checking found, apart from the interface.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub diagnostics: Vec<Diagnostic>,
    /// The warnings that only `check --lint` shows.
    pub lints: Vec<Diagnostic>,
    /// The number that `sspur check` reports.
    pub definitions: usize,
    pub externs: Vec<Extern>,
    /// The tests and examples that touch the world outside their process.
    pub impure_tests: Vec<SmolStr>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Extern {
    pub name: SmolStr,
    pub symbol: String,
    pub library: Option<String>,
    pub span: Span,
}

pub(super) struct Output {
    pub summary: Summary,
    /// The encoded interface.
    pub interface: Vec<u8>,
    pub code: Option<Code>,
    pub was_cached: bool,
}

impl Summary {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// `reached` covers the interfaces of every package that this one reaches.
pub(super) fn process(
    packages: &Packages,
    id: PackageId,
    reached: Digest,
    depth: Depth,
    interfaces: &dyn Interfaces,
    cache: Option<&Cache>,
) -> Output {
    let package = &packages[id];
    let visible = packages.visible_from(id);
    let context = sspur_check::Package {
        name: &package.name,
        has_manifest: package.role != Role::LoneFile,
        dependencies: &visible,
        interfaces,
    };
    let debug_path = (depth == Depth::Debug).then(|| debug_path(packages, package));
    let entries = cache.map(|cache| {
        let checking = (
            cache.compiler,
            context.name,
            context.has_manifest,
            &visible,
            reached,
        );
        let check_key = Digest::of_parts([&binary::encode(&checking), &package.source]);
        let code_key = (depth != Depth::Check)
            .then(|| Digest::of(&binary::encode(&(check_key, depth, &debug_path))));
        (cache, check_key, code_key)
    });
    if let Some((cache, check_key, code_key)) = entries
        && cache.reuse
        && let Some(output) = recall(cache.store, check_key, code_key)
    {
        return output;
    }

    let (text, checked) = match parse_and_check(package, &context) {
        Ok(done) => done,
        Err(diagnostic) => {
            let summary = Summary {
                diagnostics: vec![*diagnostic],
                ..Summary::default()
            };
            return Output {
                summary,
                interface: Vec::new(),
                code: None,
                was_cached: false,
            };
        }
    };
    let summary = Summary {
        diagnostics: checked.diagnostics,
        lints: checked.lints,
        definitions: checked.definitions,
        externs: checked.items.iter().filter_map(extern_of).collect(),
        impure_tests: checked.impure_tests,
    };
    let interface = binary::encode(&checked.interface);
    if let Some((cache, key, _)) = entries {
        let summary = binary::encode(&summary);
        let length = (summary.len() as u64).to_le_bytes();
        cache
            .store
            .put(key, &[&length[..], &summary, &interface].concat());
    }
    let code = (depth != Depth::Check && !summary.has_errors()).then(|| {
        let debug = debug_path.map(|path| sspur_ir::DebugSource { path, text });
        let options = sspur_ir::Options {
            debug,
            verify: depth == Depth::Claims,
        };
        let code = Code::new(
            sspur_ir::lower(&checked.items, &checked.interface, interfaces, &options),
            text,
        );
        if let Some((cache, _, Some(key))) = entries {
            cache.store.put(key, code.stored());
        }
        code
    });
    Output {
        summary,
        interface,
        code,
        was_cached: false,
    }
}

fn recall(store: &Store, check_key: Digest, code_key: Option<Digest>) -> Option<Output> {
    let stored = store.get(check_key)?;
    let (length, rest) = stored.split_first_chunk()?;
    let (summary, interface) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
    let summary: Summary = binary::decode(summary).ok()?;
    let code = match code_key.filter(|_| !summary.has_errors()) {
        Some(key) => Some(Code::from_stored(store.get(key)?)?),
        None => None,
    };
    Some(Output {
        summary,
        interface: interface.into(),
        code,
        was_cached: true,
    })
}

fn parse_and_check<'a>(
    package: &'a Package,
    context: &sspur_check::Package,
) -> Result<(&'a str, Checked), Box<Diagnostic>> {
    let text = sspur_syntax::decode(&package.source)?;
    let file = sspur_syntax::parse(text)?;
    crate::session::stack::refuse_too_long(&file)?;
    Ok((text, sspur_check::check(text, &file, context)))
}

fn extern_of(item: &hir::Item) -> Option<Extern> {
    let hir::ItemKind::Extern { name, foreign } = &item.kind else {
        return None;
    };
    Some(Extern {
        name: name.clone(),
        symbol: foreign.symbol.clone(),
        library: foreign.library.clone(),
        span: item.span,
    })
}

/// The source's path in debug information. It is relative, so the program is the same wherever
/// the package lies, and starts where a debugger is likely to be started.
fn debug_path(packages: &Packages, package: &Package) -> String {
    let root = packages.root();
    let here = std::env::current_dir()
        .ok()
        .filter(|_| root.path.is_relative());
    let relative = pathdiff::diff_paths(&package.path, here.as_deref().unwrap_or(&root.folder));
    let path: &Path = relative
        .as_ref()
        .filter(|_| package.path.is_absolute())
        .unwrap_or(&package.path);
    path.display().to_string()
}

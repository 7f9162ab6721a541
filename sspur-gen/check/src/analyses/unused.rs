//! Finds the private definitions and the imports that nothing else in the file mentions.

use crate::reporter::Reporter;
use crate::resolve::ImportScope;
use sspur_syntax::Diagnostic;
use sspur_syntax::ast::{self, Ident, ItemKind};

pub(crate) fn report_unused(file: &ast::File, imported: &ImportScope, report: &mut Reporter) {
    // With no `main`, test or export, a file is a sketch, of which nothing is used yet.
    let has_purpose = file.items.iter().any(is_entry);
    for item in &file.items {
        if let ItemKind::Use(line) = &item.kind {
            for name in imported.names_in(line).1 {
                lint("import", name, report);
            }
        } else if let Some((noun, name)) =
            definition(item).filter(|_| has_purpose && !is_entry(item))
            && let Some(warning) = lint(noun, name, report)
        {
            warning.def = Some(name.name.clone());
        }
    }
}

fn is_entry(item: &ast::Item) -> bool {
    match &item.kind {
        ItemKind::Test(_) => true,
        ItemKind::Function(function) if function.header.name.name == "main" => true,
        _ => item.public,
    }
}

fn definition(item: &ast::Item) -> Option<(&'static str, &Ident)> {
    Some(match &item.kind {
        ItemKind::Function(ast::Function { header, .. })
        | ItemKind::Extern(ast::Extern { header, .. })
        | ItemKind::Rule(ast::Rule { header, .. }) => ("function", &header.name),
        ItemKind::Type(definition) => ("type", &definition.name),
        ItemKind::Effect(effect) => ("effect", &effect.name),
        ItemKind::Trait(definition) => ("trait", &definition.name),
        ItemKind::Impl(_) | ItemKind::Test(_) | ItemKind::Use(_) => return None,
    })
}

fn lint<'r>(
    noun: &str,
    Ident { name, span }: &Ident,
    report: &'r mut Reporter,
) -> Option<&'r mut Diagnostic> {
    if report.is_mentioned(name) || name.starts_with('_') {
        return None;
    }
    let message = format!("the {noun} '{name}' is never used");
    let warning = Diagnostic::warning("W_UNUSED_NAME", *span, message);
    Some(report.lints.push_mut(warning))
}

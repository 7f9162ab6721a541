//! Hover, and the ways from a name to its definition and its uses.

use super::{Answer, Refusal, Request};
use crate::model::{Analysis, File, Symbol};
use lsp_types::{DocumentHighlight, DocumentHighlightKind, Location};
use serde_json::{Value, json};
use sspur_syntax::Span;
use std::rc::Rc;

pub fn hover(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let found = analysis.at_position(request.position()?).last();
    let hover = found.and_then(|occurrence| {
        let info = request.describe(&analysis, &occurrence.symbol)?;
        let text = format!("```sspur\n{}\n```\n\n{}", info.signature, info.comment);
        Some(json!({
            "contents": { "kind": "markdown", "value": text.trim_end() },
            "range": analysis.text().range(occurrence.span),
        }))
    });
    Ok(hover.unwrap_or_default())
}

pub fn definition(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let (workspace, file) = (&*request.workspace, request.file);
    let locate = |symbol: &Symbol| match symbol {
        Symbol::Declared(declaration) => {
            let home = workspace.package(file, &declaration.package)?;
            let outline = workspace.project(home).outline(home.id);
            workspace.location(home, &outline.text, outline.find(declaration)?.span)
        }
        Symbol::Package(name) => {
            let home = workspace.package(file, name)?;
            workspace.location(home, &workspace.text(home), Span::default())
        }
        _ => workspace.location(file, analysis.text(), analysis.declaration_of(symbol)?),
    };
    // In the pattern `Point{x}`, the local is declared right here, so the field is what is wanted.
    let here = analysis.at_position(request.position()?);
    let found = here.iter().rfind(|it| !it.is_declaration).or(here.last());
    Ok(json!(found.and_then(|it| locate(&it.symbol))))
}

pub fn highlight(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let Some(found) = analysis.at_position(request.position()?).last() else {
        return Ok(Value::Null);
    };
    let tokens = analysis.tokens();
    let highlights = analysis
        .occurrences_of(&found.symbol)
        .map(|it| DocumentHighlight {
            range: analysis.text().range(it.span),
            kind: Some(
                match it.is_declaration || tokens.text(tokens.from(it.span.end)) == ":=" {
                    true => DocumentHighlightKind::WRITE,
                    false => DocumentHighlightKind::READ,
                },
            ),
        });
    Ok(json!(Vec::from_iter(highlights)))
}

pub fn references(request: &mut Request) -> Answer {
    let analysis = request.analysis()?;
    let Some(found) = analysis.at_position(request.position()?).last() else {
        return Ok(Value::Null);
    };
    let with_declaration = request.params["context"]["includeDeclaration"] == true;
    let name = analysis.text().slice(found.span);
    let mut locations = Vec::<Location>::new();
    for file in files_that_may_use(request, &found.symbol, &|source| holds(source, name))? {
        let analysis: Rc<Analysis> = request.workspace.analysis(file)?;
        let uses = analysis.occurrences_of(&found.symbol);
        let uses = uses.filter(|it| with_declaration || !it.is_declaration);
        locations.extend(
            uses.filter_map(|it| request.workspace.location(file, analysis.text(), it.span)),
        );
    }
    Ok(json!(locations))
}

pub(super) fn holds(source: &[u8], name: &str) -> bool {
    String::from_utf8_lossy(source).contains(name)
}

/// The file that declares a symbol, and then those that can name it and pass the test.
pub(super) fn files_that_may_use(
    request: &mut Request,
    symbol: &Symbol,
    may_matter: &dyn Fn(&[u8]) -> bool,
) -> Result<Vec<File>, Refusal> {
    let (workspace, file) = (&mut *request.workspace, request.file);
    let home = match symbol {
        Symbol::Declared(declaration) => workspace.package(file, &declaration.package),
        Symbol::Package(name) => workspace.package(file, name),
        Symbol::Builtin(_) | Symbol::Topic(_) => {
            let mut files = workspace.files();
            files.retain(|it| may_matter(&workspace.project(*it).packages()[it.id].source));
            return Ok(files);
        }
        Symbol::Local(_) | Symbol::Generic(_) | Symbol::Test(_) => None,
    };
    Ok(match home {
        Some(home) => workspace.dependents(home, may_matter)?,
        None => vec![file],
    })
}

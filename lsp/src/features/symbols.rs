//! The outline of a file, and the search for a definition in all packages.

use super::{Answer, Request, field};
use crate::model::{Outline, Workspace};
use crate::source::text::Text;
use lsp_types::SymbolKind;
use serde_json::{Value, json};
use sspur_syntax::Span;
use sspur_syntax::describe::{Description, Kind};
use std::path::Path;

/// The most results of one search. The editor asks again as the query grows.
const MAX_RESULTS: usize = 500;

fn kind_of(definition: &Description) -> SymbolKind {
    match definition.kind {
        Kind::Type if members(definition).any(|it| it.kind == Kind::Variant) => SymbolKind::ENUM,
        Kind::Type => SymbolKind::STRUCT,
        Kind::Variant => SymbolKind::ENUM_MEMBER,
        Kind::Field => SymbolKind::FIELD,
        Kind::Function | Kind::Test => SymbolKind::FUNCTION,
        Kind::Effect => SymbolKind::EVENT,
        Kind::Operation | Kind::Method => SymbolKind::METHOD,
        Kind::Trait => SymbolKind::INTERFACE,
        Kind::Impl => SymbolKind::OBJECT,
    }
}

/// The `B` of `type A = B` is left out, as it may be another type.
fn members(definition: &Description) -> impl Iterator<Item = &Description> {
    let is_bare = matches!(&definition.members[..], [only] if only.kind == Kind::Variant && only.members.is_empty());
    definition.members.iter().filter(move |_| !is_bare)
}

fn name_of(definition: &Description) -> &str {
    match definition.kind {
        Kind::Impl => definition
            .signature
            .lines()
            .next()
            .unwrap_or(&definition.name),
        _ => &definition.name,
    }
}

fn tree(text: &Text, definition: &Description, whole: Span) -> Value {
    json!({
        "name": name_of(definition),
        "detail": super::signatures::on_one_line(&definition.signature),
        "kind": kind_of(definition),
        "range": text.range(whole),
        "selectionRange": text.range(definition.span),
        "children": Value::from_iter(members(definition).map(|it| tree(text, it, it.span))),
    })
}

pub fn of_document(request: &mut Request) -> Answer {
    let outline = request
        .workspace
        .project(request.file)
        .outline(request.file.id);
    let trees = outline
        .definitions
        .iter()
        .map(|(it, whole)| tree(&outline.text, it, *whole));
    Ok(trees.collect())
}

/// How well a name matches, the best first. The query's letters must come in it in order.
fn rank(name: &str, query: &str) -> Option<(bool, bool, usize)> {
    let name = name.to_ascii_lowercase();
    let mut letters = name.chars();
    let matches = query.chars().all(|wanted| letters.any(|it| it == wanted));
    matches.then(|| (!name.starts_with(query), !name.contains(query), name.len()))
}

pub fn of_workspace(workspace: &Workspace, params: &Value) -> Answer {
    let query = field::<String>(params, "query")?.to_ascii_lowercase();
    let loose = workspace.loose_files(&workspace.folders);
    let loose = Vec::from_iter(loose.iter().filter_map(|path| {
        let (outline, _) = Outline::parse(Text::saved(&std::fs::read(path).ok()?).into());
        Some((path, outline))
    }));
    let loaded = workspace.files().into_iter().map(|file| {
        let project = workspace.project(file);
        (
            project.path(file.id),
            &**project.outline(file.id),
            project.packages()[file.id].name.as_str(),
        )
    });
    let mut found: Vec<(_, &Path, &Text, &Description, &str)> = Vec::new();
    for (path, outline, package) in
        loaded.chain(loose.iter().map(|(path, it)| (path.as_path(), it, "")))
    {
        for (definition, _) in &outline.definitions {
            let inner = members(definition).map(|it| (it, definition.name.as_str()));
            for (each, container) in inner.chain([(definition, package)]) {
                let rank = rank(&each.name, &query).filter(|_| each.kind != Kind::Impl);
                found.extend(rank.map(|rank| (rank, path, &*outline.text, each, container)));
            }
        }
    }
    found.sort_by_key(|(rank, ..)| *rank);
    found.truncate(MAX_RESULTS);
    Ok(Value::from_iter(found.into_iter().map(
        |(_, path, text, definition, container)| {
            json!({
                "name": definition.name,
                "kind": kind_of(definition),
                "containerName": container,
                "location": { "uri": workspace.uri(path), "range": text.range(definition.span) },
            })
        },
    )))
}

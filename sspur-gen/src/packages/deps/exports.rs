//! Compares the `pub` definitions of two versions of a package, as they are written.

use sspur_syntax::Span;
use sspur_syntax::ast::{Header, Item, ItemKind};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, PartialEq)]
pub enum ExportChange {
    Added {
        name: String,
        signature: String,
    },
    Removed {
        name: String,
    },
    /// Each detail is a phrase such as `effects: + log`.
    Changed {
        name: String,
        details: Vec<String>,
    },
}

#[derive(Default, PartialEq)]
struct Export {
    signature: String,
    effects: Vec<String>,
    contracts: Vec<String>,
    text: String,
}

/// The changes in name order, and how many exports are the same.
pub(super) fn compare(old: &[u8], new: &[u8]) -> (Vec<ExportChange>, usize) {
    let (old, new) = (exports(old), exports(new));
    let (mut changes, mut unchanged) = (Vec::new(), 0);
    for name in old
        .keys()
        .chain(new.keys())
        .cloned()
        .collect::<BTreeSet<_>>()
    {
        match (old.get(&name), new.get(&name)) {
            (Some(old), Some(new)) if old == new => unchanged += 1,
            (Some(old), Some(new)) => changes.push(ExportChange::Changed {
                name,
                details: details(old, new),
            }),
            (None, Some(new)) => changes.push(ExportChange::Added {
                name,
                signature: new.signature.clone(),
            }),
            (_, None) => changes.push(ExportChange::Removed { name }),
        }
    }
    (changes, unchanged)
}

fn details(old: &Export, new: &Export) -> Vec<String> {
    let mut details = Vec::new();
    if old.signature != new.signature {
        details.push(format!("signature: {} => {}", old.signature, new.signature));
    }
    for (heading, old, new) in [
        ("effects", &old.effects, &new.effects),
        ("contracts", &old.contracts, &new.contracts),
    ] {
        let added = new
            .iter()
            .filter(|item| !old.contains(item))
            .map(|item| format!("+ {item}"));
        let removed = old
            .iter()
            .filter(|item| !new.contains(item))
            .map(|item| format!("- {item}"));
        let items: Vec<_> = added.chain(removed).collect();
        if !items.is_empty() {
            details.push(format!("{heading}: {}", items.join(", ")));
        }
    }
    if details.is_empty() {
        vec!["body".into()]
    } else {
        details
    }
}

/// A source that does not parse exports nothing; checking the root then says why.
fn exports(source: &[u8]) -> BTreeMap<String, Export> {
    let source = String::from_utf8_lossy(source);
    let items = sspur_syntax::parse(&source).unwrap_or_default().items;
    items
        .iter()
        .filter(|item| item.public)
        .filter_map(|item| export(&source, item))
        .collect()
}

fn export(source: &str, item: &Item) -> Option<(String, Export)> {
    let text = |span: Span| {
        source[span.range()]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let whole = |name: String| {
        let signature = text(item.span).trim_start_matches("pub ").to_string();
        (
            name,
            Export {
                signature,
                ..Export::default()
            },
        )
    };
    let function = |header: &Header| {
        let end = header
            .row
            .first()
            .map_or(header.span.end, |effect| effect.span.start);
        let clauses = [("pre", &header.pres), ("post", &header.posts)];
        let contracts = clauses.iter().flat_map(|(word, all)| {
            all.iter()
                .map(move |one| format!("{word} {}", sspur_syntax::print::clause(one)))
        });
        let export = Export {
            signature: text(Span::new(header.span.start, end))
                .trim_end_matches([' ', '!'])
                .into(),
            effects: header.row.iter().map(|effect| text(effect.span)).collect(),
            contracts: contracts.collect(),
            text: text(item.span),
        };
        (header.name.name.to_string(), export)
    };
    Some(match &item.kind {
        ItemKind::Function(item) => function(&item.header),
        ItemKind::Extern(item) => function(&item.header),
        ItemKind::Rule(item) => function(&item.header),
        ItemKind::Type(item) => whole(item.name.name.to_string()),
        ItemKind::Effect(item) => whole(item.name.name.to_string()),
        ItemKind::Trait(item) => whole(item.name.name.to_string()),
        ItemKind::Impl(written) => {
            let name = format!(
                "impl {} for {}",
                text(written.of_trait.span),
                text(written.target.span)
            );
            (
                name.clone(),
                Export {
                    signature: name,
                    text: text(item.span),
                    ..Export::default()
                },
            )
        }
        ItemKind::Test(_) | ItemKind::Use(_) => return None,
    })
}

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

/// The names of the exports, sorted. In an impl, the package's own types are shown under `key`.
pub(super) fn names(source: &[u8], key: &str) -> Vec<String> {
    let exports = exports(source);
    let shown = |name: &String| match name.rsplit_once(" for ") {
        Some((start, target))
            if exports.contains_key(target.split('[').next().unwrap_or(target)) =>
        {
            format!("{start} for {key}.{target}")
        }
        _ => name.clone(),
    };
    exports.keys().map(shown).collect()
}

fn details(old: &Export, new: &Export) -> Vec<String> {
    let mut details = Vec::new();
    if old.signature != new.signature {
        details.push(format!("signature: {} => {}", old.signature, new.signature));
    }
    let mut compare = |heading, old: &[String], new: &[String]| {
        let signed =
            [('+', new, old), ('-', old, new)]
                .into_iter()
                .flat_map(|(sign, these, others)| {
                    let lacking = these.iter().filter(move |item| !others.contains(item));
                    lacking.map(move |item| format!("{sign} {item}"))
                });
        let items: Vec<_> = signed.collect();
        details.extend((!items.is_empty()).then(|| format!("{heading}: {}", items.join(", "))));
    };
    compare("effects", &old.effects, &new.effects);
    compare("contracts", &old.contracts, &new.contracts);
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

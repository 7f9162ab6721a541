//! Warns of the keys in a manifest that mean nothing. Builds ignore them, which could hide a mistake.

use sspur_syntax::{Diagnostic, Span};
use toml::de::DeTable;

const PACKAGE: &[&str] = &[
    "name",
    "version",
    "src",
    "description",
    "license",
    "repository",
    "homepage",
    "readme",
    "keywords",
    "authors",
];
const SECTIONS: &[&str] = &["package", "deps", "dependencies", "c"];
const C: &[&str] = &["sources", "include", "defines"];
const DEPENDENCY: &[&str] = &["path", "git", "rev", "tag", "version", "package", "public"];

/// In the order of the file. A manifest that does not parse has none.
pub(super) fn warnings(manifest: &str) -> Vec<Diagnostic> {
    let top = DeTable::parse(manifest)
        .map(|top| top.into_inner())
        .unwrap_or_default();
    let section = |name: &str| top.get(name)?.get_ref().as_table();
    let mut warnings = unknown(&top, &[SECTIONS, PACKAGE].concat());
    warnings.extend(
        section("package")
            .into_iter()
            .flat_map(|it| unknown(it, PACKAGE)),
    );
    warnings.extend(section("c").into_iter().flat_map(|it| unknown(it, C)));
    let dependencies = ["deps", "dependencies"]
        .into_iter()
        .filter_map(section)
        .flatten();
    let tables = dependencies.filter_map(|(_, value)| value.get_ref().as_table());
    warnings.extend(tables.flat_map(|fields| unknown(fields, DEPENDENCY)));
    warnings.sort_by_key(|warning| warning.span.start);
    warnings
}

fn unknown(table: &DeTable, known: &[&str]) -> Vec<Diagnostic> {
    let keys = table.keys().map(|key| (&**key.get_ref(), key.span()));
    let warn = |(key, span): (&str, std::ops::Range<usize>)| {
        let span = Span::new(span.start as u32, span.end as u32);
        let message = format!("unknown key '{}' is ignored", key.escape_debug());
        let hint = match key {
            "branch" | "commit" | "ref" if known == DEPENDENCY => {
                "write rev = \"...\" for a branch, tag or commit".into()
            }
            _ => format!("the keys here are {}", known.join(", ")),
        };
        Diagnostic::warning("W_MANIFEST_KEY", span, message).with_hint(hint)
    };
    keys.filter(|(key, _)| !known.contains(key))
        .map(warn)
        .collect()
}

//! Every diagnostic code and every hint in the compiler's source appears in a snapshot.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SNAPSHOTS: [&str; 2] = [
    "sspur-gen/check/tests/check/snapshots",
    "tests/cli/snapshots",
];

/// The text of each file under `folder` with this extension, leaving out folders of tests.
pub fn texts(folder: &Path, extension: &str) -> Vec<String> {
    let mut all = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() && !path.ends_with("tests") {
            all.extend(texts(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            all.push(fs::read_to_string(path).unwrap());
        }
    }
    all
}

#[derive(Default)]
struct Found {
    codes: BTreeSet<String>,
    hints: BTreeSet<String>,
}

impl Found {
    /// A hint is a string in the arguments of `hint` or `with_hint`, or in a `let hint = ...;`.
    fn scan(&mut self, tokens: TokenStream, inside_hint: bool) {
        let (mut before, mut in_binding) = (String::new(), false);
        for token in tokens {
            let text = match &token {
                TokenTree::Group(group) => {
                    let is_call = before == "hint" || before == "with_hint";
                    self.scan(group.stream(), inside_hint || in_binding || is_call);
                    String::new()
                }
                other => other.to_string(),
            };
            in_binding = (in_binding && text != ";") || (before == "let" && text == "hint");
            if let Some(string) = unquoted(&text) {
                let first_word = string.split(' ').next().unwrap();
                self.codes
                    .extend(is_code(first_word).then(|| first_word.to_owned()));
                self.hints
                    .extend((inside_hint || in_binding).then_some(string));
            }
            before = text;
        }
    }
}

fn unquoted(literal: &str) -> Option<String> {
    match literal.strip_prefix("r#\"") {
        Some(raw) => raw.strip_suffix("\"#").map(String::from),
        None => Some(
            literal
                .strip_prefix('"')?
                .strip_suffix('"')?
                .replace("\\\"", "\""),
        ),
    }
}

fn is_code(word: &str) -> bool {
    ["E_", "W_", "N_", "A_"]
        .iter()
        .any(|start| word.starts_with(start))
        && word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

#[test]
fn every_code_and_hint_has_a_snapshot() {
    let mut found = Found::default();
    for source in texts(&Path::new(WORKSPACE).join("sspur-gen"), "rs") {
        found.scan(source.parse().unwrap(), false);
    }
    assert!(
        found.codes.len() > 100 && found.hints.len() > 60,
        "the scan misses some"
    );

    let snapshots = SNAPSHOTS
        .map(|folder| texts(&Path::new(WORKSPACE).join(folder), "snap").concat())
        .concat();
    let words: BTreeSet<_> = snapshots.split_whitespace().collect();
    let hint_lines: BTreeSet<_> = snapshots
        .lines()
        .filter(|line| line.starts_with("  hint: "))
        .collect();
    // What is in braces is filled in, and the phrases around it are as written.
    let is_shown = |hint: &str| {
        let phrases = || hint.split(['{', '}']).filter(|part| part.contains(' '));
        hint_lines
            .iter()
            .any(|line| phrases().all(|phrase| line.contains(phrase)))
    };
    let codes = found
        .codes
        .iter()
        .filter(|code| !words.contains(code.as_str()));
    let missing: Vec<_> = codes
        .chain(found.hints.iter().filter(|hint| !is_shown(hint)))
        .collect();
    assert!(
        missing.is_empty(),
        "add a case that shows each of {missing:#?}"
    );
}

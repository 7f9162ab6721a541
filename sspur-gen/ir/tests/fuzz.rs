//! Mutates real programs, and requires that parsing, checking and lowering never panic,
//! and that the IR is valid.
//!
//! `SSPUR_FUZZ_SECONDS` runs it for that long in place of a fixed count, and `SSPUR_FUZZ_SEED`
//! picks other mutations.

use fastrand::Rng;
use sspur_check::Package;
use sspur_check::interface::{Interface, Interfaces};
use sspur_ir::{Role, Unit};
use sspur_syntax::Diagnostic;
use std::path::Path;
use std::time::{Duration, Instant};

const DEFAULT_RUNS: usize = 4_000;

/// Text that the programs have little or none of.
const ODD_WORDS: &[&str] = &[
    "_",
    "?",
    "Self",
    "resume",
    "return",
    "raise",
    "par",
    "do",
    "..",
    "\"",
    "'",
    "{",
    "}",
    "\\",
    "\t",
    "\r\n",
    "\u{feff}",
    "é",
    "\0",
    "9223372036854775807",
    "1e999",
    "0x",
    "[]",
    "()",
    "none",
    "a.B",
    "#1",
    "&",
    "@",
    ";",
    "\n  ",
    "pub",
];

struct NoPackages;

impl Interfaces for NoPackages {
    fn get(&self, _: &str) -> Option<&Interface> {
        None
    }
}

fn files(folder: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut paths: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    paths
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

/// Small programs: each a part to mutate, and the definitions that it relies on.
fn corpus() -> Vec<(String, String)> {
    let mut programs = Vec::new();
    for file in files("../check/tests/cases") {
        let mut cases = file.split("\n=== ");
        let shared = cases.next().unwrap().split("\n--- ").next().unwrap();
        programs.extend(cases.map(|case| (format!("// {case}\n{shared}"), String::new())));
    }
    for file in files("../../tests/language") {
        let items = sspur_syntax::parse(&file).unwrap().items;
        let texts: Vec<_> = items.iter().map(|item| &file[item.span.range()]).collect();
        let first_words = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .nth(1)
                .unwrap_or("")
                .to_owned()
        };
        for (at, text) in texts.iter().enumerate() {
            let is_needed = |other: &str| {
                !other.starts_with("test ")
                    && (!other.starts_with("fn ") || text.contains(&first_words(other)))
            };
            let others = texts
                .iter()
                .enumerate()
                .filter(|(other_at, other)| *other_at != at && is_needed(other));
            programs.push((
                text.to_string(),
                others.map(|(_, other)| format!("\n{other}")).collect(),
            ));
        }
    }
    programs
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Words, runs of spaces and single other characters.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let goes_on = |c: char| (is_word(first) && is_word(c)) || (first == ' ' && c == ' ');
        let length = text
            .find(|c| !goes_on(c))
            .unwrap_or(text.len())
            .max(first.len_utf8());
        let (piece, rest) = text.split_at(length);
        pieces.push(piece);
        text = rest;
    }
    pieces
}

/// Pieces of one sort can often replace each other and still parse.
fn sort_of(piece: &str) -> (bool, bool, bool, bool) {
    let first = piece.chars().next().unwrap_or(' ');
    (
        first.is_lowercase(),
        first.is_uppercase(),
        first.is_ascii_digit(),
        "+-*/%<>".contains(first),
    )
}

fn mutate(text: &str, donor: &str, rng: &mut Rng) -> String {
    let by_lines = rng.u8(..4) == 0;
    let split = |text| {
        if by_lines {
            str::split_inclusive(text, '\n').collect()
        } else {
            pieces(text)
        }
    };
    let (mut own, other): (Vec<&str>, Vec<&str>) = (split(text), split(donor));
    if own.is_empty() {
        return donor.to_owned();
    }
    let at = rng.usize(..own.len());
    match rng.u8(..10) {
        0 => drop(own.drain(at..own.len().min(at + rng.usize(1..4)))),
        1 => own.insert(at, own[rng.usize(..own.len())]),
        2 => own[at] = ODD_WORDS[rng.usize(..ODD_WORDS.len())],
        3 => drop(
            own.splice(
                at..at,
                other[rng.usize(..other.len())..]
                    .iter()
                    .copied()
                    .take(rng.usize(1..8)),
            ),
        ),
        _ => {
            let words: Vec<_> = (0..own.len())
                .filter(|at| sort_of(own[*at]) != sort_of(" "))
                .collect();
            let at = rng.choice(words).unwrap_or(at);
            let from = if rng.u8(..4) == 0 { &other } else { &own };
            let alike: Vec<_> = from
                .iter()
                .copied()
                .filter(|piece| sort_of(piece) == sort_of(own[at]))
                .collect();
            own[at] = rng.choice(alike).unwrap_or("");
        }
    }
    own.concat()
}

/// How many of the three stages accepted the program.
fn compile(source: &str) -> usize {
    let lies_within = |diagnostic: &Diagnostic| source.get(diagnostic.span.range()).is_some();
    let file = match sspur_syntax::parse(source) {
        Ok(file) => file,
        Err(diagnostic) => {
            assert!(lies_within(&diagnostic), "{diagnostic:?}");
            return 0;
        }
    };
    let package = Package {
        name: "main",
        has_manifest: false,
        dependencies: &[],
        interfaces: &NoPackages,
    };
    let checked = sspur_check::check(source, &file, &package);
    assert!(
        checked.diagnostics.iter().all(lies_within),
        "{:?}",
        checked.diagnostics
    );
    if checked.diagnostics.iter().any(Diagnostic::is_error) {
        return 1;
    }
    let lowered = sspur_ir::lower(
        &checked.items,
        &checked.interface,
        &NoPackages,
        &Default::default(),
    );
    let mut file = Vec::new();
    for definition in &lowered.definitions {
        Unit::append(&mut file, Role::Member, &definition.code);
    }
    let unit = Unit::decode(&file).unwrap();
    for (_, code) in &unit.parts {
        assert_eq!(sspur_ir::validate(code), Ok(()));
    }
    for part in sspur_ir::primitive::expand(&unit, &Default::default()) {
        assert_eq!(sspur_ir::validate(&part.code), Ok(()));
    }
    2
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

#[test]
fn mutated_programs_never_make_the_front_end_panic() {
    let corpus = corpus();
    let mut rng = Rng::with_seed(setting("SSPUR_FUZZ_SEED").unwrap_or(1));
    let deadline =
        setting("SSPUR_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let mut reached = [0; 3];
    for _ in (0..).take_while(|run| {
        deadline.map_or(*run < DEFAULT_RUNS, |deadline| Instant::now() < deadline)
    }) {
        let [(text, context), (donor, _)] = [(); 2].map(|()| &corpus[rng.usize(..corpus.len())]);
        let source = (0..rng.usize(1..4))
            .fold(text.clone(), |text, _| mutate(&text, donor, &mut rng))
            + context;
        let stages = std::panic::catch_unwind(|| compile(&source));
        reached[stages.unwrap_or_else(|_| panic!("on this program:\n{source}"))] += 1;
    }
    let [unparsed, unchecked, lowered] = reached;
    println!("{unparsed} refused by the parser, {unchecked} by the checker, {lowered} lowered");
    assert!(
        reached
            .iter()
            .all(|count| count * 50 > unparsed + unchecked + lowered),
        "the mutations hardly reach some stage"
    );
}

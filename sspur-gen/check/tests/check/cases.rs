//! Runs the files of `tests/cases`, and compares the text of their diagnostics with `snapshots/`.
//!
//! A case is a line `=== what it shows: CODE CODE` and then a program, which must give just those
//! codes. Text before the first case is added to every program, apart from sections that start
//! with `--- NAME`, which are packages that the programs depend on. The lints count too in a
//! file that starts with `// With --lint`.
//!
//! After changing a message, run with `INSTA_UPDATE=always` and read the difference in `git diff`.

use crate::Graph;
use sspur_syntax::{Declarations, Diagnostic, Excerpt, LineIndex, Located, Place, Span};
use std::collections::HashMap;

/// The source of each package, by name.
type Sources<'a> = HashMap<&'a str, &'a str>;

/// As `sspur check` prints it, if each package is in the file `NAME.ssp`.
fn render(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let excerpt = |package: &str, span| Excerpt::new(&LineIndex::new(sources[package]), span);
    let label = diagnostic
        .label
        .as_ref()
        .and_then(|label| match &label.place {
            Place::Span(span) => Some(("main.ssp".to_owned(), excerpt("main", *span))),
            Place::Declaration(built_in) if built_in.package.is_empty() => None,
            Place::Declaration(declaration) => {
                let package = declaration.package.as_str();
                let file = sspur_syntax::parse(sources[package]).unwrap();
                let span = Declarations::of(&file).find(declaration);
                let span = span.unwrap_or_else(|| panic!("nothing is at {declaration:?}"));
                Some((format!("{package}.ssp"), excerpt(package, span)))
            }
        });
    assert_ne!(diagnostic.span, Span::default(), "{diagnostic:?}");
    let located = Located {
        diagnostic,
        path: "main.ssp",
        excerpt: Some(&excerpt("main", diagnostic.span)),
        label: label
            .as_ref()
            .map(|(path, excerpt)| (path.as_str(), excerpt)),
    };
    located.render(false)
}

/// Checks the codes of each case, and gives the text of all the diagnostics.
fn run(file: &str) -> String {
    let with_lints = file.starts_with("// With --lint");
    let mut cases = file.split("\n=== ");
    let mut sections = cases.next().unwrap().split("\n--- ");
    let shared = sections.next().unwrap();
    let (mut graph, mut dependencies) = (Graph::default(), Sources::new());
    for (path, source) in sections.map(|section| section.split_once('\n').unwrap()) {
        dependencies.insert(graph.add(path, source), source);
    }
    let (mut snapshot, mut failures) = (String::new(), String::new());
    for case in cases {
        let (heading, source) = case.split_once('\n').unwrap();
        let (title, expected) = heading.rsplit_once(':').unwrap();
        let source = format!("{source}\n{shared}");
        let source = source.trim_end();
        let diagnostics = match sspur_syntax::parse(source) {
            Ok(_) => {
                let checked = graph.check("main", source);
                let lints = checked.lints.into_iter().filter(|_| with_lints);
                checked.diagnostics.into_iter().chain(lints).collect()
            }
            Err(error) => vec![error],
        };
        let mut sources = dependencies.clone();
        sources.insert("main", source);
        let text: String = diagnostics
            .iter()
            .map(|found| render(found, &sources))
            .collect();
        if !diagnostics
            .iter()
            .map(|found| found.code.as_str())
            .eq(expected.split_whitespace())
        {
            failures += &format!("=== {heading}\n{text}\n");
        }
        if !text.is_empty() {
            snapshot += &format!("=== {title}\n{text}\n");
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
    snapshot
}

macro_rules! topics {
    ($($topic:ident)*) => {$(
        #[test]
        fn $topic() {
            let text = run(include_str!(concat!("../cases/", stringify!($topic), ".txt")));
            insta::assert_snapshot!(text);
        }
    )*};
}

topics!(syntax declarations expressions patterns effects handlers services tasks traits json guarded packages library out_of_scope labels mistakes warnings lints);

/// One flag says whether a pigeon is in a hole. The arms cover every value, since a pigeon has no
/// hole or two share one, and splitting on flags takes exponential time to show that.
#[test]
fn patterns_past_the_limit() {
    let (pigeons, holes) = (11, 10);
    let tuple = |part: &dyn Fn(usize, usize) -> &'static str| {
        let parts: Vec<_> = (0..pigeons * holes)
            .map(|at| part(at / holes, at % holes))
            .collect();
        format!("({})", parts.join(", "))
    };
    let mut arms = Vec::new();
    for one in 0..pigeons {
        arms.push(tuple(&|pigeon, _| {
            if pigeon == one { "false" } else { "_" }
        }));
        for (other, shared) in (0..one).flat_map(|other| (0..holes).map(move |hole| (other, hole)))
        {
            let shares = |pigeon, hole| hole == shared && [one, other].contains(&pigeon);
            arms.push(tuple(&|pigeon, hole| {
                if shares(pigeon, hole) { "true" } else { "_" }
            }));
        }
    }
    let (flags, arms) = (tuple(&|_, _| "Bool"), arms.join(" => 0\n| "));
    let text = run(&format!(
        "\n=== pigeonholes: E_LIMIT\nfn f(p: {flags}) -> Int\n= match p\n| {arms} => 0"
    ));
    insta::assert_snapshot!(text);
}

//! Runs the files of `tests/cases`.
//!
//! A case is a line `=== what it shows: CODE CODE` and then a program, which must give just those
//! codes. Text before the first case is added to every program, apart from sections that start
//! with `--- NAME`, which are packages that the programs depend on.

use crate::{Graph, codes};

fn run(file: &str) {
    let mut cases = file.split("\n=== ");
    let mut sections = cases.next().unwrap().split("\n--- ");
    let shared = sections.next().unwrap();
    let mut graph = Graph::default();
    for (path, source) in sections.map(|section| section.split_once('\n').unwrap()) {
        graph.add(path, source);
    }
    let mut failures = Vec::new();
    for case in cases {
        let (title, source) = case.split_once('\n').unwrap();
        let expected = title.rsplit_once(':').unwrap().1.trim();
        let checked = graph.check("main", &format!("{source}\n{shared}"));
        if codes(&checked) != expected {
            let found = checked
                .diagnostics
                .iter()
                .map(|found| format!("\n    {} {}", found.code, found.msg));
            failures.push(format!("{title}{}", found.collect::<String>()));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

macro_rules! topics {
    ($($topic:ident)*) => {$(
        #[test]
        fn $topic() {
            run(include_str!(concat!("../cases/", stringify!($topic), ".txt")));
        }
    )*};
}

topics!(declarations expressions patterns effects handlers tasks traits json guarded packages out_of_scope);

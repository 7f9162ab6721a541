//! The table of stages as every command runs it, and the order of the front stage's folders.

use crate::sandbox::{HELLO, Sandbox};
use sspur_gen::pipeline::STAGES;
use std::path::Path;

#[test]
fn dump_shows_each_step_of_the_pipeline() {
    let functions: String = (0..20)
        .map(|n| format!("pub fn f{n}(x: Int) -> Int = x * {n}\n"))
        .collect();
    for sandbox in Sandbox::each_generator(&[]) {
        sandbox.package("lib", "lib", "", &functions);
        sandbox.package("idle", "idle", "", "pub fn f() -> Int = 1\n");
        sandbox.package(
            "app",
            "app",
            "lib = '../lib'\nidle = '../idle'",
            "fn main() -> Int = lib.f3(2)\n",
        );
        let nodes = |after: &str| {
            let json = sandbox
                .sspur_in("app", &format!("graph dump --format json --after {after}"))
                .ok()
                .stdout;
            serde_json::from_str::<serde_json::Value>(&json).unwrap()["nodes"]
                .as_array()
                .unwrap()
                .clone()
        };
        assert_eq!(
            ["plan", "group", "reach"].map(|after| nodes(after).len()),
            [23, 4, 3]
        );
        let members = |after| {
            nodes(after)
                .iter()
                .map(|unit| unit["members"].as_array().unwrap().len())
                .sum::<usize>()
        };
        assert_eq!((members("reach"), members("narrow")), (22, 3));
        assert_eq!(
            nodes("cache")
                .iter()
                .filter(|node| node["kind"] == sandbox.object_kind())
                .count(),
            3
        );

        sandbox.sspur_in("app", "build").ok();
        assert_eq!(nodes("cache").len(), 0);
        sandbox.sspur_in("app", "graph emit -o g").ok();
        assert!(
            sandbox
                .sspur_in("app", "graph dump g")
                .ok()
                .stdout
                .contains("link:app")
        );
        assert!(
            sandbox
                .sspur_in("app", "graph dump --format dot")
                .ok()
                .stdout
                .starts_with("digraph")
        );
    }
}

#[test]
fn after_takes_the_name_of_every_stage() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    let help = sandbox.sspur("graph dump --help").ok().stdout;
    for stage in STAGES {
        assert!(help.contains(&format!("- {}:", stage.name)), "{help}");
        let shown = sandbox
            .sspur(&format!("graph dump a.ssp --after {}", stage.name))
            .ok();
        assert!(shown.stdout.contains("main"), "{}: {shown:?}", stage.name);
    }
}

#[test]
fn build_emit_export_and_dump_make_the_same_units() {
    let source =
        "fn twice(n: Int) -> Int = n * 2\nfn idle() -> Int = 1\nfn main() -> Int = twice(2)\n";
    for sandbox in Sandbox::each_generator(&[("a.ssp", source)]) {
        let objects = |text: String| {
            let words = text
                .split([' ', '"', '\'', '\n', ':'])
                .filter_map(|word| word.strip_suffix(".ir").or(word.strip_suffix(".c")));
            let names = words.filter_map(|path| Some(path.rsplit_once("/units/")?.1.to_string()));
            names.collect::<std::collections::BTreeSet<_>>()
        };
        let mut seen = Vec::new();
        for flags in ["--group program", "--group program --huge-threshold 1"] {
            let built = sandbox
                .sspur(&format!(
                    "build a.ssp --no-cache --no-batch --verbose {flags}"
                ))
                .ok();
            let built = objects(built.stderr);
            for command in [
                "emit -o out.json",
                "export --format make -o out.json",
                "dump --format json -o out.json",
            ] {
                sandbox
                    .sspur(&format!("graph {command} a.ssp {flags}"))
                    .ok();
                assert_eq!(
                    objects(sandbox.text("out.json")),
                    built,
                    "{command} {flags}"
                );
            }
            assert!(
                !built.is_empty() && !seen.contains(&built),
                "{flags}: {built:?}"
            );
            seen.push(built);
        }
    }
}

#[test]
fn dump_prints_the_ir_of_what_is_left_in_the_plan() {
    let source = "fn idle() -> Int = 1\nfn main() -> Int = 6 * 7\n";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    let ir = |flags| {
        sandbox
            .sspur(&format!("graph dump a.ssp --format ir {flags}"))
            .ok()
            .stdout
    };
    let (built, planned) = (ir(""), ir("--after plan"));
    assert!(
        built.contains("definition S_main__main\n") && !built.contains("idle"),
        "{built}"
    );
    assert!(planned.contains("definition S_main__idle\n"), "{planned}");
    sandbox.sspur("graph emit a.ssp -o g").ok();
    sandbox
        .sspur("graph dump g --format ir")
        .fails(2, "holds no IR");
}

#[test]
fn a_folder_of_the_front_stage_imports_only_from_those_listed_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("sspur-gen/src");
    let list = std::fs::read_to_string(root.join("lib.rs")).unwrap();
    let modules = list
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    let modules: Vec<_> = modules.filter_map(|line| line.split(';').next()).collect();
    assert!(modules.len() > 5);
    for (place, module) in modules.iter().enumerate() {
        let mut pending = vec![root.join(module), root.join(module).with_extension("rs")];
        while let Some(path) = pending.pop() {
            pending.extend(
                path.read_dir()
                    .into_iter()
                    .flatten()
                    .map(|entry| entry.unwrap().path()),
            );
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            for rest in text.split("crate::").skip(1) {
                let named = rest.split([':', ';']).next().unwrap();
                assert!(
                    modules[..=place].contains(&named),
                    "{} imports {named}",
                    path.display()
                );
            }
        }
    }
}

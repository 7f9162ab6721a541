//! Files that users keep, as each released version wrote them. Every later version must open them.

use crate::sandbox::{Ran, Sandbox, has_tool};
use std::fs;
use std::path::Path;

/// A sandbox for each version, with a copy of its files.
fn versions() -> impl Iterator<Item = Sandbox> {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved");
    fs::read_dir(saved).unwrap().map(|version| {
        let sandbox = Sandbox::with(&[]);
        for file in fs::read_dir(version.unwrap().path())
            .unwrap()
            .map(Result::unwrap)
        {
            sandbox.write(
                file.file_name().to_str().unwrap(),
                fs::read(file.path()).unwrap(),
            );
        }
        sandbox
    })
}

#[test]
fn a_saved_graph_opens_whole_and_runs_in_both_forms() {
    for sandbox in versions() {
        let dump = |file: &str| {
            sandbox
                .sspur(&format!("graph dump {file} --format json"))
                .ok()
                .stdout
        };
        assert_eq!(dump("graph.json"), dump("graph.bin"));
        assert!(
            ["posix", "loud.d", "7000000", "worthwhile_size"]
                .iter()
                .all(|part| dump("graph.bin").contains(part))
        );
        for (file, text) in [("graph.json", "one"), ("graph.bin", "two")] {
            sandbox.write("in.txt", text);
            Ran::of(
                sandbox
                    .program(env!("CARGO_BIN_EXE_sspur-exec"))
                    .args(["-f", file]),
            )
            .ok();
            assert_eq!(
                sandbox.text("out.txt"),
                format!("{}café\n", text.to_uppercase())
            );
        }
    }
}

#[test]
fn a_saved_order_list_still_orders() {
    let program = "fn first(n: Int) -> Int = if n < 2 then n else first(n - 1) + second(n - 2)
fn second(n: Int) -> Int = if n < 3 then n else second(n - 1) + first(n - 3)
fn main() -> Unit ! log, env = log(\"{first(args().len)} {second(args().len)}\")";
    for sandbox in versions() {
        sandbox.write("main.ssp", program);
        sandbox.sspur("build main.ssp --order hot.order").ok();
        let symbols = Ran::of(sandbox.program("nm").args(["-n", "main"]))
            .ok()
            .stdout;
        assert!(symbols.find("S_main__second").unwrap() < symbols.find("S_main__first").unwrap());
    }
}

#[test]
fn a_saved_pin_still_holds_its_commit() {
    for sandbox in versions().filter(|_| has_tool("git")) {
        sandbox.write("units/sspur.toml", "[package]\nname = \"units\"\n");
        for factor in [10, 11] {
            sandbox.write(
                "units/lib.ssp",
                format!("pub fn cm(n: Int) -> Int = n * {factor}\n"),
            );
            for words in ["init -q", "add .", "commit -qm change"] {
                crate::deps::git(&sandbox, words);
            }
        }
        sandbox.package(
            "app",
            "app",
            "units = { git = '../units' }",
            "fn main() -> Unit ! log = log(units.cm(3).str)",
        );
        sandbox.write("app/sspur.pins", sandbox.read("sspur.pins"));
        assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "30\n");
    }
}

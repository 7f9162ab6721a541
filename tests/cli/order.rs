//! `sspur order`, and `sspur build --order`.

use crate::sandbox::{Ran, Sandbox, skip};

/// Recursion keeps each function out of its caller.
const PROGRAM: &str = "fn cold(n: Int) -> Int = if n < 2 then n else cold(n - 1) + cold(n - 2)
fn late(n: Int) -> Int = if n < 3 then n else late(n - 1) + late(n - 3)
fn soon(n: Int) -> Int = if n < 4 then n else soon(n - 1) + soon(n - 4)
fn main() -> Unit ! log, env
= log(if args().is_empty then \"{soon(9 + args().len)} {late(9 + args().len)}\" else cold(args().len + 9).str)
";

fn layout(sandbox: &Sandbox) -> Vec<String> {
    let symbols = Ran::of(sandbox.program("nm").args(["-n", "main"]))
        .ok()
        .stdout;
    let names = symbols
        .split_whitespace()
        .filter_map(|symbol| symbol.strip_prefix("S_main__"));
    names
        .filter(|name| ["cold", "late", "soon"].contains(name))
        .map(String::from)
        .collect()
}

#[test]
fn a_recorded_list_orders_the_program_and_only_the_link_runs_again() {
    for sandbox in Sandbox::each_tier(&[("main.ssp", PROGRAM)]) {
        sandbox.sspur("build main.ssp").ok();
        let recorded = sandbox.sspur("order record -o hot -- ./main");
        if recorded.stderr.contains("forbids tracing") {
            return skip(&recorded.stderr);
        }
        let output = recorded.ok().stdout;
        assert!(
            sandbox.text("hot").contains("main.soon\t")
                && !sandbox.text("hot").contains("main.cold")
        );
        assert!(
            sandbox
                .sspur("order check hot main")
                .ok()
                .stdout
                .ends_with("(100%)\n")
        );

        let ordered = sandbox.stats("", "build main.ssp --order hot");
        assert_eq!(
            (ordered.count("nodes.run"), ordered.count("nodes.run.link")),
            (1, 1)
        );
        assert_eq!(layout(&sandbox), ["soon", "late", "cold"]);
        assert_eq!(
            Ran::of(&mut sandbox.program(sandbox.path("main")))
                .ok()
                .stdout,
            output
        );

        sandbox.write(
            "hot",
            "# sspur order list, version 1\nS_main__gone\nS_main__late\nS_main__cold\n",
        );
        sandbox.sspur("build main.ssp --order hot").ok();
        assert_eq!(layout(&sandbox), ["late", "cold", "soon"]);
        let checked = sandbox.sspur("order check hot main --missing").ok().stdout;
        assert_eq!(
            checked,
            "missing  S_main__gone\n2 of 3 functions match (66%)\n"
        );
    }
}

#[test]
fn a_file_that_is_no_list_is_refused_and_kept() {
    let sandbox = Sandbox::with(&[("main.ssp", PROGRAM)]);
    sandbox
        .sspur("order record -o main.ssp -- true")
        .fails(1, "main.ssp:1: an order list starts with");
    sandbox
        .sspur("build main.ssp --order main.ssp")
        .fails(1, "main.ssp:1: an order list starts with");
    sandbox
        .sspur("build main.ssp --order absent")
        .fails(1, "absent");
    assert_eq!(sandbox.text("main.ssp"), PROGRAM);
}

//! A program is the same however it was built.

use crate::incremental::big_package;
use crate::sandbox::{Ran, Sandbox, TIERS, has_tool};

#[test]
fn an_emitted_graph_a_clean_build_and_an_incremental_one_give_the_same_bytes() {
    for tier in TIERS {
        let incremental = Sandbox::with(&[]).in_tier(tier);
        let package = big_package(&incremental);
        incremental.sspur_in("app", "run").ok();
        incremental.sspur_in("app", "build -j 2").ok();
        package.edit(&incremental.path(""), 1).unwrap();
        incremental.sspur_in("app", "build -j 2 -o out").ok();
        let program = incremental.read("app/out");

        let clean = Sandbox::with(&[]).in_tier(tier);
        big_package(&clean).edit(&clean.path(""), 1).unwrap();
        clean.sspur_in("app", "build -j 1 --no-batch -o out").ok();
        assert!(clean.read("app/out") == program);

        clean.sspur_in("app", "graph emit -o g").ok();
        clean.empty_store();
        Ran::of(
            clean
                .program(env!("CARGO_BIN_EXE_sspur-exec"))
                .args(["-C", "app", "-f", "g"]),
        )
        .ok();
        assert!(clean.read("app/.sspur-build/bin/app") == program);
    }
}

const TRAPS: &str = "\
fn half(n: Int where _ >= 0 and _ < 100) -> Int = (n + 1) / 2
fn grow(n: Int) -> Int = n * 4611686018427387904
fn main() -> Unit ! log
= do
  for n in 0..5
    log(\"{grow(half(n))}\")
";

#[test]
fn output_and_traps_are_the_same_in_every_mode() {
    let sandbox = Sandbox::with(&[("a.ssp", TRAPS)]);
    let ending = |ran: Ran| (ran.code, ran.stdout, ran.stderr);
    let default = sandbox
        .counted(&mut sandbox.command("", "run a.ssp"))
        .fails(1, "runtime error: ");
    assert!(default.count("checks.removed") > 0 && default.stdout.lines().count() == 3);
    let expected = ending(default);

    let unproved = sandbox.counted(
        sandbox
            .command("", "run a.ssp --tier full")
            .env("SSPUR_SMT", "off"),
    );
    assert_eq!(
        unproved.count("smt.asked") + unproved.count("nodes.run.prove"),
        0
    );
    assert_eq!(ending(unproved), expected);
    for flags in [
        "--tier mixed",
        "--tier full",
        "--tier mixed --lto thin",
        "--debug",
        "--O3",
        "--lto thin",
        "--lto full",
        "--group function",
        "--group package",
        "--group program",
        "--huge-threshold 1",
        "--tier full --group function",
        "--tier full --group package",
        "--tier full --group program",
        "--tier full --huge-threshold 1",
    ] {
        assert_eq!(
            ending(sandbox.sspur(&format!("run a.ssp {flags}"))),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn gcc_and_gnu_ld_link_whole_units_with_narrowed_ones() {
    if !has_tool("gcc") {
        return;
    }
    for sandbox in Sandbox::each_generator(&[]) {
        let spare: String = (0..16)
            .map(|n| format!("pub fn f{n}(x: Int) -> Int = x + {n}\n"))
            .collect();
        sandbox.package(
            "far",
            "far",
            "",
            "pub fn f(x: Int) -> Int ! div\n= if x < 2 then x else f(x - 1) + f(x - 2)\n",
        );
        sandbox.package(
            "lib",
            "lib",
            "far = '../far'",
            &format!("{spare}pub fn idle() -> Int ! div\n= far.f(30)\n"),
        );
        sandbox.package(
            "app",
            "app",
            "lib = '../lib'",
            "fn main() -> Unit ! log\n= log(\"{lib.f2(1)}\")\n",
        );
        let with_gcc = |folder, words| {
            sandbox
                .counted(
                    sandbox
                        .command(folder, words)
                        .env("CC", "gcc")
                        .env("SSPUR_CFLAGS", "-fuse-ld=bfd"),
                )
                .ok()
        };
        with_gcc("lib", "build");
        let run = with_gcc("app", "run");
        assert_eq!((&*run.stdout, run.count("functions.compiled")), ("3\n", 1));
    }
}

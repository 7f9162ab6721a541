//! Which code generator a build chooses, and how it tells the user.

use crate::sandbox::{HELLO, Ran, Sandbox, TIERS, has_tool};
use serde_json::Value;

/// In the mixed tier, `grid` is full and `label` is fast.
pub const BOTH: &str = "\
fn grid(n: Int) -> Int
= do
  var total = 0
  for row in 0..n
    for column in 0..n
      total := total + row * column % 7 + 100 / (n - 3)
  total

fn label(n: Int) -> Str = \"total {n}\"

fn main() -> Unit ! log, env
= log(label(grid(4 - args().len)))

test sums = label(grid(4)) == \"total 1629\"
";
const OUTPUT: &str = "total 1629\n";

fn both() -> Sandbox {
    Sandbox::with(&[("a.ssp", BOTH)])
}

fn json(ran: Ran) -> Value {
    serde_json::from_str(&ran.ok().stdout).unwrap()
}

/// The tier that a build's counters show, for a program that has functions of both kinds.
fn tier_of(ran: &Ran) -> &'static str {
    match ["codegen", "compile"].map(|kind| ran.count(&format!("nodes.run.{kind}")) > 0) {
        [true, false] => "fast",
        [true, true] => "mixed",
        [false, true] => "full",
        [false, false] => "none",
    }
}

/// Why a function of `a.ssp` has its tier, as `graph dump` says.
pub fn reason(sandbox: &Sandbox, function: &str) -> String {
    let plan = json(sandbox.sspur("graph dump a.ssp --after tier --format json"));
    let mut units = plan["nodes"].as_array().unwrap().iter();
    let reason = units.find_map(|unit| unit["reasons"][format!("main.{function}")].as_str());
    reason.unwrap_or_else(|| panic!("{plan}")).into()
}

#[test]
fn the_flag_wins_over_the_variable_which_wins_over_what_implies_a_tier() {
    let sandbox = both();
    for (setting, words, tier) in [
        ("", "run", "fast"),
        ("", "test", "fast"),
        ("", "build", "mixed"),
        ("SSPUR_TIER=", "run", "fast"),
        ("", "run --lto off", "fast"),
        ("", "run --O3", "full"),
        ("", "build --lto thin", "full"),
        ("SSPUR_LTO=thin", "test", "full"),
        ("SSPUR_CFLAGS=-O1", "run", "full"),
        ("", "run --O3 --tier fast", "fast"),
        ("", "run --lto thin --tier mixed", "mixed"),
        ("SSPUR_CFLAGS=-O1", "build --tier fast", "fast"),
        ("SSPUR_TIER=full", "test", "full"),
        ("SSPUR_TIER=mixed", "run --O3", "mixed"),
        ("SSPUR_TIER=full", "build --tier fast", "fast"),
        ("", "run --debug --tier fast", "full"),
        ("", "run --insights", "fast"),
        ("", "build --insights", "mixed"),
    ] {
        let mut command = sandbox.command("", &format!("{words} a.ssp --no-cache"));
        let ran = sandbox.counted(command.envs(setting.split_once('='))).ok();
        assert_eq!(tier_of(&ran), tier, "{setting} {words}");
        assert!(!words.starts_with("run") || ran.stdout == OUTPUT, "{ran:?}");
    }
}

#[test]
fn emitted_and_exported_graphs_are_mixed_and_a_compilation_database_is_full() {
    let sandbox = both();
    let written = |words: &str| {
        sandbox
            .sspur(&format!("graph {words} a.ssp -o out.json"))
            .ok();
        sandbox.text("out.json")
    };
    for words in ["emit", "export --format ninja", "export --format make"] {
        let text = written(words);
        assert!(
            text.contains("compile:main/grid") && text.contains("codegen:main/label"),
            "{text}"
        );
    }
    assert!(written("export --format compdb").contains("label.c"));
    let mixed = written("export --format compdb --tier mixed");
    assert!(
        mixed.contains("grid.c") && !mixed.contains("label"),
        "{mixed}"
    );
}

#[test]
fn an_unknown_tier_and_the_fast_one_with_lto_are_bad_usage() {
    let sandbox = both();
    for (setting, flags, message) in [
        ("", "--tier quick", "fast, mixed, full"),
        (
            "SSPUR_TIER=quick",
            "",
            "SSPUR_TIER must be fast, mixed or full, not 'quick'",
        ),
        ("", "--tier fast --lto thin", "cannot go with --lto"),
        ("SSPUR_TIER=fast", "--lto full", "cannot go with --lto"),
        ("SSPUR_LTO=thin", "--tier fast", "SSPUR_LTO"),
    ] {
        let mut command = sandbox.command("", &format!("build a.ssp {flags}"));
        Ran::of(command.envs(setting.split_once('='))).fails(2, message);
    }
    assert!(!sandbox.path("a").exists());
}

#[test]
fn a_change_of_tier_alone_changes_the_program_and_a_change_back_makes_no_object() {
    let mut sandbox = both();
    let mut build = |tier| {
        sandbox.tier = Some(tier);
        (
            sandbox.stats("", "build a.ssp").objects(),
            sandbox.read("a"),
        )
    };
    let [fast, mixed, full] = TIERS.map(&mut build).map(|(_, program)| program);
    assert!(fast != mixed && mixed != full && full != fast);
    assert!(TIERS.map(&mut build) == [(0, fast), (0, mixed), (0, full)]);
}

#[test]
fn the_fast_tier_compiles_no_c_and_starts_no_solver() {
    if !has_tool("strace") {
        return;
    }
    for sandbox in Sandbox::each_generator(&[("a.ssp", BOTH)]) {
        let mut strace = sandbox.program("strace");
        strace.args("-f -s 999 -e trace=execve -o log".split(' '));
        let ran = Ran::of(strace.args([env!("CARGO_BIN_EXE_sspur"), "run", "a.ssp"]));
        assert_eq!(ran.ok().stdout, OUTPUT);
        let (log, is_full) = (sandbox.text("log"), sandbox.tier == Some("full"));
        // With -### a driver only prints its commands.
        let compiles = |line: &str| line.contains(".c\"") && !line.contains("-###");
        assert_eq!(log.lines().any(compiles), is_full, "{log}");
        assert!(is_full || !log.contains("sspur-z3"), "{log}");
    }
}

#[test]
fn objects_of_both_generators_link_with_every_linker() {
    let sandbox = both().in_tier("mixed");
    for linker in ["lld", "bfd", "gold", "mold"]
        .into_iter()
        .filter(|name| has_tool(&format!("ld.{name}")))
    {
        let run = |words| {
            let mut command = sandbox.command("", words);
            command.env(
                "SSPUR_CFLAGS",
                format!("-fuse-ld={linker} -Wl,--fatal-warnings"),
            );
            sandbox.counted(command.env("SSPUR_BACKTRACE", "1"))
        };
        let ran = run("run a.ssp --no-cache").ok();
        assert_eq!((tier_of(&ran), &*ran.stdout), ("mixed", OUTPUT), "{linker}");
        // The program's argument makes a divisor zero.
        let mut command = sandbox.command("", "run a.ssp trap");
        command.env("SSPUR_CFLAGS", format!("-fuse-ld={linker}"));
        Ran::of(command.env("SSPUR_BACKTRACE", "1")).fails(
            1,
            "division by zero\n  at a.ssp:6 in grid\n  at a.ssp:12 in main",
        );
    }
}

#[test]
fn two_folders_and_stores_give_the_same_bytes() {
    for first in Sandbox::each_tier(&[("a.ssp", BOTH)]) {
        let second = Sandbox::with(&[("deeper/down/a.ssp", BOTH)]).in_tier(first.tier.unwrap());
        first.sspur("build a.ssp -j 1").ok();
        second
            .sspur_in("deeper/down", "build a.ssp -j 3 --no-batch")
            .ok();
        assert!(first.read("a") == second.read("deeper/down/a"));
    }
}

#[test]
fn dump_why_and_insights_give_each_functions_tier_and_the_same_reason() {
    let sandbox = both();
    sandbox.sspur("build a.ssp --insights").ok();
    let dump = sandbox.sspur("graph dump a.ssp --after tier").ok().stdout;
    let text = sandbox.sspur("insights a.ssp").ok().stdout;
    let report = json(sandbox.sspur("insights a.ssp --json"));
    assert_ne!(reason(&sandbox, "grid"), reason(&sandbox, "label"));
    for (name, tier) in [("grid", "full"), ("label", "fast")] {
        let reason = reason(&sandbox, name);
        let sentence = format!("main.{name} is {tier}: {reason}\n");
        let why = sandbox
            .sspur(&format!("graph why {name} --file a.ssp"))
            .ok()
            .stdout;
        assert!(
            dump.contains(&sentence) && why.contains(&sentence),
            "{dump}{why}"
        );
        assert!(text.contains(&format!("{tier}  {reason}")), "{text}");
        let mut functions = report["functions"].as_array().unwrap().iter();
        let timed = functions.find(|row| row["name"] == name && row["copy"] == false);
        if tier == "fast" || has_tool("clang") {
            let timed = timed.unwrap_or_else(|| panic!("{report}"));
            assert!(
                timed["tier"] == format!("{tier}: {reason}")
                    && timed["seconds"].as_f64() > Some(0.0),
                "{timed}"
            );
        }
    }
}

#[test]
fn a_huge_function_goes_to_the_fast_generator_unless_the_build_is_for_debugging() {
    let sandbox = both();
    for flags in [
        "--tier fast",
        "--tier mixed",
        "--tier full",
        "--O3",
        "--lto thin",
        "--debug",
    ] {
        let words = format!("a.ssp --huge-threshold 15 {flags}");
        let graph = sandbox.sspur(&format!("graph dump {words}")).ok().stdout;
        let is_debug = flags == "--debug";
        assert_eq!(
            ["codegen:main/grid", "compile:main/grid"].map(|node| graph.contains(node)),
            [!is_debug, is_debug],
            "{flags}: {graph}"
        );
        assert_eq!(sandbox.sspur(&format!("run {words}")).ok().stdout, OUTPUT);
    }
}

#[test]
fn the_fast_generator_is_timed_whatever_the_c_compiler() {
    if has_tool("gcc") {
        let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
        Ran::of(sandbox.command("", "run a.ssp --insights").env("CC", "gcc")).ok();
        let report = json(sandbox.sspur("insights a.ssp --json"));
        let functions = report["functions"].as_array().unwrap();
        assert!(
            functions.iter().any(|row| row["name"] == "main"),
            "{report}"
        );
    }
}

#[test]
fn only_a_run_in_the_fast_tier_is_linked_by_mold() {
    if !sspur_skip::has_tool("mold") || !sspur_skip::has_tool("clang") {
        return;
    }
    let sandbox = Sandbox::with(&[
        ("a.ssp", crate::sandbox::HELLO),
        ("hot", "# sspur order list, version 1\n"),
    ]);
    for (words, by_mold) in [
        ("run --verbose a.ssp", true),
        ("run --verbose --tier mixed a.ssp", false),
        ("run --verbose --order hot a.ssp", false),
        ("build --verbose --tier fast a.ssp", false),
    ] {
        let ran = sandbox.sspur(words).ok();
        assert_eq!(ran.stderr.contains("ld.mold "), by_mold, "{}", ran.stderr);
    }
}

#[test]
fn a_short_loop_that_only_adds_up_floats_is_not_worth_the_c_compiler() {
    let program = "\
fn mean(xs: List[F64]) -> F64 = xs.filter(_ > 0.0).map(_ / 2.0).sum
fn peak(xs: List[F64]) -> F64 = xs.fold(0.0, (top, x) => max(top, x + 1.0))
fn table(n: Int) -> F64 = (0..n).map(i => (0..i).map(_.to_f64).sum).sum
fn main() -> Unit ! log = log(\"{mean([1.0])} {peak([1.0])} {table(3)}\")
";
    let sandbox = Sandbox::with(&[("a.ssp", program)]);
    assert!(reason(&sandbox, "mean").contains("adds up floats"));
    for function in ["peak", "table"] {
        assert!(
            reason(&sandbox, function).contains("in its own code"),
            "{function}"
        );
    }
}

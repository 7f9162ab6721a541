//! `sspur verify`, the conversion warnings of `check`, and `sspur-z3` itself.

mod reach;

use crate::sandbox::{Ran, Sandbox, has_tool, skip};
use serde_json::{Value, json};

const CONTRACTS: &str = "\
type Pct = Int where _ >= 0 and _ <= 100

fn share(cents: Int, people: Int where _ > 0) -> Int
  post r <= cents
= cents / people

fn spare(n: Int) -> Int
  pre n >= 0
= n

fn bounded(n: Int) -> Pct
= if n < 0 then 0 else if n > 100 then 100 else n

fn rest(p: Pct) -> Int
  post r + p == 100
= 100 - p

fn both(n: Int) -> Int
= share(rest(bounded(n)), 2)

test halves = share(10, 2) == 5
";

const CONVERSIONS: &str = "\
fn percent(x: F64) -> Int
= if x >= 0.0 and x <= 1.0 then (x * 100.0).round else 0

fn whole(x: F64) -> Int
= x.floor
";

fn has_z3() -> bool {
    let version =
        Ran::of(std::process::Command::new(env!("CARGO_BIN_EXE_sspur-z3")).arg("--version")).ok();
    let found = !version.stdout.contains("without Z3");
    if !found {
        skip("sspur was built without libz3");
    }
    found
}

/// Runs a copy of `sspur` that has no `sspur-z3` beside it.
fn without_z3(sandbox: &Sandbox, words: &str) -> Ran {
    Ran::of(
        sandbox
            .program("cp")
            .args([env!("CARGO_BIN_EXE_sspur"), "alone"]),
    )
    .ok();
    Ran::of(
        sandbox
            .program(sandbox.path("alone"))
            .args(words.split(' ')),
    )
}

/// The status and detail of each clause.
fn findings(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let ran = sandbox.sspur(words);
    // Any warnings come before the report.
    let report = serde_json::Deserializer::from_str(&ran.stdout)
        .into_iter::<Value>()
        .last();
    let report = report.unwrap_or_else(|| panic!("{ran:?}")).unwrap();
    assert_eq!(ran.code, Some((report["counterexample"] != 0).into()));
    let line = |clause: &Value| {
        ["fn", "clause", "status", "detail"]
            .map(|key| clause[key].as_str().unwrap_or("-"))
            .join(" | ")
    };
    report["clauses"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn each_clause_is_proved_refuted_or_has_no_callers() {
    if !has_z3() {
        return;
    }
    let ran = Sandbox::with(&[("a.ssp", CONTRACTS)])
        .sspur("verify a.ssp")
        .fails(1, "");
    let mut lines: Vec<_> = ran.stdout.lines().collect();
    let refuted = lines.remove(2);
    assert!(
        refuted.starts_with(
            "  post r <= cents                              counterexample: share(cents = -"
        ),
        "{refuted}"
    );
    assert!(
        refuted.contains("): contract violated: post r <= cents in share (r = "),
        "{refuted}"
    );
    let expected = [
        "fn share",
        "  people where _ > 0                           proved: at 2 call sites",
        "fn spare",
        "  pre n >= 0                                   no callers",
        "fn bounded",
        "  result: Pct (_ >= 0 and _ <= 100)            proved",
        "fn rest",
        "  p: Pct (_ >= 0 and _ <= 100)                 proved: at 1 call site",
        "  post r + p == 100                            proved",
        "4 proved, 1 counterexample, 0 unknown; 7 of 7 runtime checks proved safe",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_counterexample_is_a_run_that_trapped_on_that_very_clause() {
    let source = "\
fn positive(n: Int where _ > 0) -> Int
= n

fn caller(n: Int, go: Bool) -> Int
= if go and n >= 0 then positive(n) else 1

fn small(n: Int) -> Int
  pre n < 10
= n

fn seven() -> Int
= 7

fn opaque() -> Int
  post r == 7
= seven()

fn listed(xs: List[Int]) -> Int
  post r > 0
= xs.len

fn least(n: Int) -> Int
  post r > -9223372036854775807 - 1
= n

test too_big = small(11) == 11
";
    let expected = [
        "positive | n where _ > 0 | counterexample | caller(n = 0, go = true): contract violated: parameter 'n' of positive where _ > 0 (value = 0)",
        "small | pre n < 10 | counterexample | test too_big fails: contract violated: pre n < 10 in small (n = 11)",
        "opaque | post r == 7 | unknown | outside the encoded fragment",
        "listed | post r > 0 | unknown | possible violation not reproduced",
        "least | post r > -9223372036854775807 - 1 | counterexample | least(n = -9223372036854775808): contract violated: post r > -9223372036854775807 - 1 in least (r = -9223372036854775808)",
    ];
    if has_z3() {
        assert_eq!(
            findings(&Sandbox::with(&[("a.ssp", source)]), "verify a.ssp --json"),
            expected
        );
    }
}

#[test]
fn a_function_that_touches_files_is_never_run_on_the_solvers_arguments() {
    let source = "fn save(n: Int) -> Int ! fs\n  post r > 0\n= do\n  _ = write_file(\"made.txt\", \"x\")\n  n\n";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    if has_z3() {
        assert_eq!(
            findings(&sandbox, "verify a.ssp --json"),
            ["save | post r > 0 | unknown | possible violation not reproduced"]
        );
        assert!(!sandbox.path("made.txt").exists());
    }
}

#[test]
fn a_function_passed_as_a_value_is_not_proved_by_its_other_calls() {
    let source = "fn f(n: Int) -> Int\n  pre n > 0\n= n\n\nfn g(xs: List[Int]) -> Int\n= f(1) + xs.map(f).len\n\nfn h() -> (Int) -> Int\n= f\n";
    for source in [
        source,
        &source.replace(" + xs.map(f).len", ""),
        source.split("\nfn h").next().unwrap(),
    ] {
        if has_z3() {
            let found = findings(&Sandbox::with(&[("a.ssp", source)]), "verify a.ssp --json");
            assert!(found[0].starts_with("f | pre n > 0 | unknown"), "{found:?}");
        }
    }
}

#[test]
fn a_dependencys_entry_conditions_are_proved_at_the_calls_made_to_it() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(
        "units",
        "units",
        "",
        "pub fn root(n: Int) -> Int\n  pre n >= 0\n  post r >= 0\n= n\n",
    );
    let app = "fn twice(n: Int) -> Int\n= units.root(units.root(n))\n";
    sandbox.package(
        "app",
        "app",
        "units = { path = \"../units\" }",
        &format!("use units\n\n{app}"),
    );
    if has_z3() {
        let found = findings(&sandbox, "verify app/lib.ssp --json");
        assert!(
            found.len() == 1
                && found[0].starts_with("units.root | pre n >= 0 | counterexample | twice(n = -"),
            "{found:?}"
        );
        sandbox.edit("app/lib.ssp", "root(n)", "root(4)");
        assert_eq!(
            findings(&sandbox, "verify app/lib.ssp --json"),
            ["units.root | pre n >= 0 | proved | at 2 call sites"]
        );
    }
}

#[test]
fn without_z3_every_clause_is_unknown_and_conversions_get_a_note() {
    let sandbox = Sandbox::with(&[("a.ssp", CONTRACTS), ("b.ssp", CONVERSIONS)]);
    let text = without_z3(&sandbox, "verify a.ssp").ok().stdout;
    assert!(
        text.starts_with("z3 not found: ")
            && text.ends_with(
                "0 proved, 0 counterexample, 5 unknown; 0 of 0 runtime checks proved safe\n"
            ),
        "{text}"
    );
    let report: Value =
        serde_json::from_str(&without_z3(&sandbox, "verify a.ssp --json").stdout).unwrap();
    assert_eq!(
        (&report["z3"], &report["clauses"][2]),
        (
            &json!(false),
            &json!({"fn": "spare", "clause": "pre n >= 0", "status": "no callers"})
        )
    );
    let checked = without_z3(&sandbox, "check b.ssp").ok();
    assert!(
        checked.stderr.starts_with(
            "note: 2 F64 to Int conversions are not checked for W_CONVERSION_MAY_TRAP: z3 not found"
        ),
        "{checked:?}"
    );
    let quiet = without_z3(&sandbox, "check b.ssp --json").ok();
    assert_eq!(quiet.stdout + &quiet.stderr, "");
}

#[test]
fn check_alone_warns_of_a_conversion_that_it_cannot_bound() {
    let sandbox = Sandbox::with(&[("a.ssp", CONTRACTS), ("b.ssp", CONVERSIONS)]);
    assert_eq!(sandbox.stats("", "check a.ssp").count("processes"), 0);
    if has_z3() {
        for processes in [1, 0] {
            let ran = sandbox.stats("", "check b.ssp");
            assert!(
                ran.stderr
                    .starts_with("b.ssp:5:3 warning W_CONVERSION_MAY_TRAP "),
                "{}",
                ran.stderr
            );
            assert_eq!(
                (
                    ran.stderr.matches("W_CONVERSION").count(),
                    ran.count("processes")
                ),
                (1, processes)
            );
        }
    }
    assert_eq!(sandbox.sspur("test b.ssp").ok().stderr, "");
    assert_eq!(
        Ran::of(sandbox.command("", "check b.ssp").env("SSPUR_SMT", "off"))
            .ok()
            .stderr,
        ""
    );
}

#[test]
fn only_the_worker_links_libz3() {
    let links = |program| {
        Ran::of(std::process::Command::new("ldd").arg(program))
            .ok()
            .stdout
            .contains("libz3")
    };
    if has_tool("ldd") {
        assert!(!links(env!("CARGO_BIN_EXE_sspur")) && !links(env!("CARGO_BIN_EXE_sspur-exec")));
        assert_eq!(links(env!("CARGO_BIN_EXE_sspur-z3")), has_z3());
    }
}

#[test]
fn the_worker_names_a_file_that_it_cannot_use_and_goes_on_to_the_next() {
    let sandbox = Sandbox::with(&[("bad.ir", "\u{7f}not a unit"), ("empty.ir", "")]);
    let worker = |words: &str| {
        Ran::of(
            sandbox
                .program(env!("CARGO_BIN_EXE_sspur-z3"))
                .args(words.split(' ')),
        )
    };
    worker("bad.ir a absent.ir b empty.ir c")
        .fails(1, "bad.ir: damaged")
        .fails(1, "cannot read absent.ir");
    assert!(sandbox.path("c").exists() && !sandbox.path("a").exists());
    worker("empty.ir").fails(2, "usage:");
}

#[test]
fn a_bound_on_a_floats_absolute_value_makes_its_conversion_safe() {
    let source = "fn whole(x: F64) -> Int\n= if x.abs < 9.0e18 then x.floor else 0\n";
    let sandbox = Sandbox::with(&[
        ("safe.ssp", source),
        ("wide.ssp", &source.replace("e18", "e19")),
    ]);
    if has_z3() {
        assert_eq!(sandbox.sspur("check safe.ssp").ok().stderr, "");
        sandbox
            .sspur("check wide.ssp")
            .fails(0, "W_CONVERSION_MAY_TRAP");
    }
}

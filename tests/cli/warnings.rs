//! Which commands show warnings, and `--lint` and `--deny-warnings`. The warnings themselves have
//! their cases in `sspur-gen/check/tests`.

use crate::sandbox::{Ran, Sandbox, skip};
use std::path::{Path, PathBuf};

/// It has one warning and one lint.
const SUM: &str = "\
pub fn sum(spare: Int) -> Int
= do
  var total = 0
  for x in 1..4
    total = total + x
  total
";
const MAIN: &str = "fn main() -> Unit ! log = log(sum(0).str)\ntest zero = sum(0) == 0\n";

fn codes(ran: &Ran) -> Vec<&str> {
    let words = ran.stderr.split_whitespace();
    words.filter(|word| word.starts_with("W_")).collect()
}

#[test]
fn a_warning_changes_no_output_and_is_the_same_from_any_cache() {
    let sandbox = Sandbox::with(&[("a.ssp", &format!("{SUM}{MAIN}"))]);
    let cold = sandbox.sspur("check a.ssp --no-cache").ok();
    assert_eq!(codes(&cold), ["W_SHADOWED_VAR"]);
    for (words, stdout) in [
        ("check a.ssp", "ok 3 definitions\n"),
        ("run a.ssp", "0\n"),
        ("test a.ssp", "1 passed, 0 failed\n"),
    ] {
        for _ in 0..3 {
            let ran = sandbox.sspur(words).ok();
            assert_eq!((&*ran.stdout, &ran.stderr), (stdout, &cold.stderr));
        }
    }
    let warm = sandbox.stats("", "check a.ssp --lint").ok();
    assert_eq!(warm.count("packages.checked"), 0);
    assert_eq!(codes(&warm), ["W_SHADOWED_VAR", "W_UNUSED_NAME"]);
    let cold = sandbox.sspur("check a.ssp --lint --no-cache").ok();
    assert_eq!((cold.stdout, cold.stderr), (warm.stdout, warm.stderr));
    let json = sandbox.sspur("check a.ssp --lint --json").ok().stdout;
    assert_eq!(
        json.matches(r#""severity":"warning","def":"sum""#).count(),
        2
    );
}

#[test]
fn denied_warnings_stop_each_command_before_it_does_anything() {
    let sandbox = Sandbox::with(&[("a.ssp", &format!("{SUM}{MAIN}"))]);
    let deny = |command: &str| sandbox.sspur(&format!("{command} a.ssp --deny-warnings"));
    sandbox.sspur("run a.ssp").ok();
    for command in ["check", "run", "test", "build"] {
        let ran = deny(command).fails(1, "1 warning, which --deny-warnings does not allow");
        assert_eq!((codes(&ran), &*ran.stdout), (vec!["W_SHADOWED_VAR"], ""));
    }
    assert!(!sandbox.path("a").exists());
    sandbox.edit("a.ssp", "total = total", "total := total");
    assert_eq!(deny("run").ok().stdout, "6\n");
    deny("check").ok();
    deny("check --lint").fails(1, "W_UNUSED_NAME");
    sandbox.write("a.ssp", "fn main() -> Int = pii(1).expose(\"why\")\n");
    assert_eq!(deny("run").ok().stderr.matches("A_DECLASSIFY").count(), 1);
    sandbox.write("a.ssp", "fn main() -> Int = missing\n");
    assert_eq!(
        deny("run")
            .fails(1, "")
            .stderr
            .matches("E_UNKNOWN_NAME")
            .count(),
        1
    );
}

#[test]
fn modules_warn_with_all_and_outside_dependencies_never() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("outside", "outside", "", SUM);
    sandbox.package("app/inner", "inner", "", SUM);
    let deps = "inner = 'inner'\noutside = '../outside'";
    sandbox.package(
        "app",
        "app",
        deps,
        "test same = inner.sum(0) == outside.sum(0)\n",
    );
    let sspur = |words| sandbox.sspur_in("app", words);
    assert_eq!(sspur("check --lint --deny-warnings").ok().stderr, "");
    let ran = sspur("check --all --lint --deny-warnings").fails(1, "2 warnings");
    assert!(ran.stderr.contains("inner/lib.ssp") && !ran.stderr.contains("outside"));
    sspur("test --all --deny-warnings").fails(1, "1 warning");
}

fn sources_under(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in folder.read_dir().unwrap().map(|it| it.unwrap().path()) {
        if path.is_dir() {
            found.extend(sources_under(&path));
        } else if path.extension().is_some_and(|it| it == "ssp") {
            found.push(path);
        }
    }
    found
}

/// A warning that the language's own specification does not define is on by default only if no
/// public program gets it.
#[test]
fn the_warnings_that_we_add_are_silent_on_every_public_program() {
    const SPECIFIED: &str = "W_EFFECT_UNUSED W_UNUSED_RESULT W_ARM_UNREACHABLE W_NEVER_MATCHES \
        W_CATCH_UNUSED W_HANDLE_UNUSED W_RULE_UNCHECKED W_CONVERSION_MAY_TRAP";
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let folders = ["conformance", "programs", "speed"].map(|name| shared.join(name));
    if !folders.iter().all(|folder| folder.is_dir()) {
        return skip("the public programs are not in ../shared");
    }
    let sandbox = Sandbox::with(&[]);
    Ran::of(sandbox.program("cp").arg("-R").args(&folders).arg(".")).ok();
    let sources = sources_under(&sandbox.path(""));
    assert!(sources.len() > 30);
    let mut faults = String::new();
    for source in sources {
        let mut check = sandbox.command("", "check");
        let ran = Ran::of(check.arg(&source).env("SSPUR_SMT", "off"));
        // A body with an error gets no warning, so only the program that shows errors may have any.
        let has_errors = ran.code != Some(0) && !source.ends_with("diagnostics.ssp");
        let is_added = |code: &&str| !SPECIFIED.split(' ').any(|known| known == *code);
        if has_errors || codes(&ran).iter().any(is_added) {
            faults.extend(ran.stderr.lines().take(1).chain(["\n"]));
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

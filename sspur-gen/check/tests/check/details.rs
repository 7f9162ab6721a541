//! What diagnostics say, and what else a check gives.

use crate::check;
use sspur_syntax::{Fix, Severity};

fn message(source: &str) -> String {
    check(source).diagnostics.remove(0).msg
}

#[test]
fn a_missing_effect_names_its_place_and_its_fix() {
    let source = "fn f() -> Int = do\n  log(\"a\")\n  1";
    let found = check(source).diagnostics.remove(0);
    assert_eq!(&source[found.span.range()], "log(\"a\")");
    assert_eq!(found.def.as_deref(), Some("f"));
    assert_eq!(
        found.msg,
        "performs 'log' but the signature does not declare it"
    );
    assert_eq!(
        found.hint.as_deref(),
        Some("add 'log' to the effect row of f")
    );
    assert_eq!(found.fix, [Fix::refine_effect("f", "+log".into())]);
}

#[test]
fn an_unused_effect_is_a_warning_with_a_fix() {
    let found = check("fn f() ! div = ()").diagnostics.remove(0);
    assert_eq!(found.severity, Severity::Warning);
    assert_eq!(found.fix, [Fix::refine_effect("f", "-div".into())]);
}

#[test]
fn duplicates_and_package_errors_name_no_definition() {
    for source in ["fn f() = ()\nfn f() = ()", "fn f(x: other.T) = ()"] {
        assert_eq!(check(source).diagnostics[0].def, None);
    }
}

#[test]
fn a_hole_is_no_error_and_gives_its_type() {
    let found = check("fn f() -> List[Str] = [?]").diagnostics.remove(0);
    assert_eq!(
        (found.severity, &*found.msg),
        (Severity::Hole, "a hole of type Str")
    );
}

#[test]
fn types_are_shown_as_written() {
    assert_eq!(
        message("fn f[T, e](g: ((T, Int)) -> Opt[T] ! log, e) -> F64 = g"),
        "expected F64, found ((T, Int)) -> Opt[T] ! log, e"
    );
}

#[test]
fn missing_patterns_are_listed() {
    for (ty, arms, missing) in [
        ("S", "A => 1", "B, C"),
        ("S", "A | B => 1 | C{b: true} => 2", "C{b: false}"),
        (
            "(Bool, Opt[S])",
            "(true, _) => 1 | (_, none) => 2",
            "(false, some(_))",
        ),
        ("List[Int]", "[_] => 1", "[], [_, _, ..]"),
        ("List[Bool]", "[] => 0 | [.., true] => 1", "[false, ..]"),
        ("Res[Int, Str]", "ok(1) => 1 | err(_) => 2", "ok(_)"),
    ] {
        let source = format!(
            "type S = A | B | C{{n: Int, b: Bool}}\nfn f(x: {ty}) -> Int = match x | {arms}"
        );
        assert_eq!(message(&source), format!("match does not cover: {missing}"));
    }
}

#[test]
fn a_gap_in_a_rule_names_an_input() {
    let source =
        "rule f(n: Int, b: Bool) -> Int\n  | n < 3, _ => 1\n  | _, true => 2\n  | n > 3, _ => 3";
    assert_eq!(message(source), "no row takes n = 3, b = false");
}

#[test]
fn bodies_comments_and_order_leave_the_interface_unchanged() {
    let interface = |source: &str| format!("{:?}", check(source).interface);
    let (ty, header) = (
        "type P = {n: Int where _ > 0}",
        "fn f(p: P) -> Int\n  pre [p].all(q => q.n > 1)",
    );
    let plain = interface(&format!("{ty}\n{header}\n= 1"));
    assert_eq!(
        plain,
        interface(&format!(
            "// A comment.\n{header}\n= p.n + 2\n\n{ty}\ntest t = true"
        ))
    );
    assert_ne!(
        plain,
        interface(&format!("{ty}\n{header}\n  post r > 0\n= 1"))
    );
}

#[test]
fn tests_that_reach_outside_the_program_are_listed() {
    let source = "fn f()\n  ex true\n  ex args().is_empty\n= ()\ntest quiet = log(\"\") == ()\ntest files = [\"a\"].any(exists)";
    assert_eq!(check(source).impure_tests, ["f.ex2", "files"]);
}

//! How far `verify` looks: at every call wherever it stands, into modules, and for how long.

use super::{findings, has_z3};
use crate::sandbox::{Ran, Sandbox};

const FITS: &str = "\
fn fits(n: Int where _ > 0) -> Bool = 100 / n > 1

test sound_call = fits(1)
";

fn findings_of(source: &str) -> Vec<String> {
    findings(&Sandbox::with(&[("a.ssp", source)]), "verify a.ssp --json")
}

#[test]
fn a_call_that_can_break_a_clause_is_seen_wherever_it_stands() {
    let places = [
        "fn f(n: Int) -> Int\n  pre fits(n)\n= n",
        "fn f(n: Int) -> Int\n  post fits(r)\n= n",
        "fn f(n: Int where fits(_)) -> Int = n",
        "fn f(xs: List[Int]) -> Int\n  pre xs.all(x => fits(x))\n= 1",
        "fn f(xs: List[Int]) -> Int\n  pre xs.all(fits)\n= 1",
        "fn f(n: Int) -> Int\n  ex fits(f(0))\n= n",
        "type Fit = Int where fits(_)\n\nfn f(n: Fit) -> Int = n",
        "type Fit = Int where fits(_)\n\nfn f(n: Int) -> Fit = n",
        "type Fit = Int where fits(_)\n\nfn f(text: Str) -> Bool = json.decode[List[Fit]](text).is_ok",
        "type Box = {n: Int where fits(_)}\n\nfn f(text: Str) -> Bool = json.decode[Box](text).is_ok",
        "type Box[T] = {n: Int where fits(_), item: T}\n\nfn f(n: Int) -> Box[Str] = Box{n: n, item: \"\"}",
        "type Box[T] = {n: Int where fits(_), item: T}\n\nfn f(n: Int) -> Int\n  pre (Box{n: n, item: 1}).n > 0\n= n",
        "rule f(n: Int) -> Int\n  | fits(n) => 1\n  | _ => 2",
        "fn f(n: Int) -> Int = do\n  fn inner(m: Int where fits(_)) -> Int = m\n  inner(n)",
        "fn f() -> (Int) -> Bool = n => fits(n)",
        "trait Sized\n  fn holds(self: Self, n: Int) -> Bool = fits(n)",
        "type Box = {n: Int}\n\ntrait Sized\n  fn size(self: Self) -> Int\n\nimpl Sized for Box\n  fn size(self: Box) -> Int\n    pre fits(self.n)\n  = self.n",
    ];
    for place in places.iter().filter(|_| has_z3()) {
        let found = findings_of(&format!("{FITS}\n{place}\n"));
        let status = found[0].strip_prefix("fits | n where _ > 0 | ");
        assert!(
            status.is_some_and(
                |status| status.starts_with("unknown") || status.starts_with("counter")
            ),
            "{place}: {found:?}"
        );
    }
}

#[test]
fn a_call_inside_a_clause_is_proved_from_the_clauses_before_it_or_refuted() {
    let guarded =
        format!("{FITS}\nfn f(n: Int where _ > 1) -> Int\n  pre fits(n) or fits(n - 1)\n= n\n");
    if has_z3() {
        assert_eq!(
            findings_of(&guarded)[0],
            "fits | n where _ > 0 | proved | at 3 call sites"
        );
        assert_eq!(
            findings_of(
                &guarded
                    .replace("_ > 1", "_ >= 0")
                    .replace(" or fits(n - 1)", "")
            )[0],
            "fits | n where _ > 0 | counterexample | f(n = 0): contract violated: parameter 'n' of fits where _ > 0 (value = 0)"
        );
    }
}

#[test]
fn clauses_that_call_each_other_are_verified_in_finite_time() {
    let source = "\
type Even = Int where even(_)

fn even(n: Even) -> Bool
  pre odd(n)
= true

fn odd(n: Int) -> Bool
  pre even(n)
= true
";
    if has_z3() {
        let found = findings_of(source);
        assert!(
            found.len() == 3 && found.iter().all(|line| line.contains("unknown")),
            "{found:?}"
        );
    }
}

#[test]
fn a_local_function_is_not_proved_by_the_calls_of_its_namesake() {
    let source = "\
fn f(n: Int where _ > 0) -> Int = do
  fn f(n: Int where _ > 0) -> Int = n
  f(n - 1)

test outer = f(1) == 0
";
    if has_z3() {
        let expected = [
            "f | n where _ > 0 | proved | at 1 call site",
            "f | n where _ > 0 | unknown | outside the encoded fragment",
        ];
        assert_eq!(findings_of(source), expected);
    }
}

#[test]
fn a_refined_type_argument_is_not_taken_for_a_check() {
    let source = format!(
        "{FITS}\ntype Pos = Int where _ > 0\n\nfn same[T](x: T) -> T = x\n\nfn f(n: Int) -> Bool = fits(same[Pos](n)) and fits(n)\n"
    );
    if has_z3() {
        let found = findings_of(&source);
        assert!(
            found.len() == 1 && !found[0].contains("proved"),
            "{found:?}"
        );
    }
}

#[test]
fn a_true_clause_that_is_not_encoded_is_not_called_a_possible_violation() {
    let source = "\
fn grown(xs: List[Int]) -> Int
  post r > 0
= xs.push(1).len

fn is_positive(n: Int) -> Bool = n > 0

fn guarded(n: Int) -> Int
  post r > 0
= if is_positive(n) then n else 1

fn same(a: Bool, b: Bool) -> Bool
  post r == (a == b)
= if a then b else not b
";
    let expected = [
        "grown | post r > 0 | unknown | outside the encoded fragment",
        "guarded | post r > 0 | unknown | outside the encoded fragment",
        "same | post r == (a == b) | proved | ",
    ];
    if has_z3() {
        assert_eq!(findings_of(source), expected);
    }
}

#[test]
fn a_question_too_hard_for_the_solver_is_given_up_and_the_next_is_answered() {
    let source = "\
fn product(x: Int, y: Int) -> Int
  pre x > 1 and y > 1
  post r != 2305843009213693951
= x * y

fn gap(x: Int, y: Int) -> Int
  pre x > y and y > 0
  post r < x
= x - y
";
    if has_z3() {
        let found = findings_of(source);
        assert!(found[1].ends_with("unknown | solver gave up"), "{found:?}");
        assert_eq!(found[3], "gap | post r < x | proved | ");
    }
}

fn with_module(module: &str, root: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("m", "m", "", module);
    sandbox.package(".", "app", "m = { path = \"m\" }", root);
    sandbox
}

#[test]
fn modules_are_verified_with_all_and_said_to_be_left_out_without() {
    let module = "pub fn less(n: Int where _ >= 1) -> Int\n  post r > 0\n= n - 1\n";
    let sandbox = with_module(module, "test fine = m.less(2) == 1\n");
    let ran = sandbox.sspur("verify").ok();
    assert!(ran.stderr.contains("1 module (m); add --all"), "{ran:?}");
    if has_z3() {
        let expected = [
            "m.less | n where _ >= 1 | proved | at 1 call site",
            "m.less | post r > 0 | counterexample | less(n = 1): contract violated: post r > 0 in less (r = 0)",
        ];
        assert_eq!(findings(&sandbox, "verify --all --json"), expected);
        assert_eq!(sandbox.sspur("verify --all").stderr, "");
    }
}

#[test]
fn a_dependencys_clause_is_not_proved_if_the_program_can_break_it_from_inside() {
    let module = format!("pub {FITS}\npub fn share(n: Int) -> Bool = fits(n)\n");
    let sandbox = with_module(&module, "test direct = m.fits(1)\n");
    if has_z3() {
        assert_eq!(
            findings(&sandbox, "verify --json"),
            ["m.fits | n where _ > 0 | proved | at 1 call site"]
        );
        sandbox.edit("lib.ssp", "m.fits(1)", "m.fits(1) and m.share(0)");
        let found = findings(&sandbox, "verify --json");
        let doubt = "unknown | possible violation not reproduced (call in m.share at ";
        assert!(
            found[0].contains(doubt) && found[0].ends_with("m/lib.ssp:5)"),
            "{found:?}"
        );
    }
}

#[test]
fn a_trap_on_another_packages_alias_is_a_counterexample() {
    let sandbox = with_module(
        "pub type Pos = Int where _ > 0\n",
        "fn f(n: Int where _ >= 0) -> m.Pos = n\n",
    );
    if has_z3() {
        let found = findings(&sandbox, "verify --json");
        assert!(
            found[1].contains("| counterexample | f(n = 0)"),
            "{found:?}"
        );
    }
}

#[test]
fn the_worker_starts_under_a_limit_on_address_space() {
    let sandbox = Sandbox::with(&[("empty.ir", "")]);
    let script = "ulimit -v 1000000 && exec \"$0\" empty.ir proofs";
    Ran::of(
        sandbox
            .program("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_sspur-z3")]),
    )
    .ok();
}

//! Counts, with `SSPUR_COPIES`, what the updates of a built program cost.

use crate::sandbox::{Ran, Sandbox};

const HELPERS: &str = "
pub type Stack[T] = {items: List[T]}
pub fn swap[T](xs: List[T], i: Int, j: Int) -> List[T]
= do
  var ys = xs
  ys[i] := xs[j]
  ys[j] := xs[i]
  ys
pub fn push_on[T](s: Stack[T], x: T) -> Stack[T] = {items: s.items.push(x)}
pub fn pop_off[T](s: Stack[T]) -> Opt[(T, Stack[T])]
= do
  some((top, rest)) = s.items.pop_back else none
  some((top, {items: rest}))
";

const N: usize = 8192;

fn build(flags: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("helpers", "helpers", "", HELPERS);
    let source = include_str!("runtime/updates.ssp");
    sandbox.package(".", "app", "helpers = \"helpers\"", source);
    sandbox.sspur(&format!("build -o app {flags}")).ok();
    sandbox
}

fn run(sandbox: &Sandbox, idiom: &str, copies: &str) -> Ran {
    let mut command = sandbox.program(sandbox.path("app"));
    command.args([idiom, &N.to_string()]);
    Ran::of(command.env("SSPUR_COPIES", copies)).ok()
}

/// The new versions and the elements copied, over all functions.
fn copies(ran: &Ran) -> [usize; 2] {
    assert!(ran.stderr.starts_with("new versions  elements copied"));
    [0, 1].map(|column| {
        let cell = |line: &str| line.split_whitespace().nth(column)?.parse::<usize>().ok();
        ran.stderr.lines().filter_map(cell).sum()
    })
}

#[test]
fn updates_are_in_place_through_fields_closures_calls_and_packages() {
    let (optimised, plain) = (build(""), build("--debug"));
    let idioms = "field nested captured across_packages recursive in_a_tuple folded \
        through_folds options_kept read_by_helpers drained under_a_handler in_records in_a_cube \
        grouped taken_out in_a_variant by_methods by_local_functions";
    for idiom in idioms.split(' ') {
        let (ran, reference) = (run(&optimised, idiom, "1"), run(&plain, idiom, "1"));
        assert_eq!(ran.stdout, reference.stdout, "{idiom}");
        let [versions, elements] = copies(&ran);
        assert!(
            versions < N / 16 && elements <= 4 * N,
            "{idiom}\n{}",
            ran.stderr
        );
        assert!(copies(&reference)[0] >= N / 2, "{idiom} without moves");
    }

    let shared = run(&optimised, "always_shared", "1");
    let [versions, elements] = copies(&shared);
    assert!(versions == 2 * N && elements <= 8 * N, "{}", shared.stderr);
    let worst = shared.stderr.lines().nth(1).unwrap();
    assert!(worst.ends_with("  helpers.swap"), "{}", shared.stderr);

    // Two tasks could reach this variable, so it must not change in place.
    assert_eq!(copies(&run(&optimised, "reached_from_a_task", "1"))[0], N);

    assert_eq!(run(&optimised, "always_shared", "0").stderr, "");
}

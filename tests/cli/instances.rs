//! Who owns the instances of a generic function, and what an edit compiles again.

use crate::sandbox::{Ran, Sandbox};

const LIBRARY: &str = "\
pub fn total[T: Add + Div](xs: List[T], by: T) -> T
= do
  var sum = by
  for x in xs
    sum := sum + x / by
  sum
pub fn own(n: Int) -> Int = total([n, n], 1)
";

const PROGRAM: &str = "\
fn floats() -> F64 = lib.total([3.0], 2.0)
fn ints(by: Int) -> Int = lib.total([8], by)
fn main() -> Unit ! log
= do
  log(\"{floats()} {ints(2)} {lib.own(4)}\")
";

fn packages() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("lib", "lib", "", LIBRARY);
    sandbox.package("app", "app", "lib = '../lib'", PROGRAM);
    sandbox
}

#[test]
fn a_dependent_makes_its_own_instances_and_shares_the_objects_of_its_dependency() {
    let sandbox = packages();
    assert_eq!(sandbox.stats("lib", "build").count("plan.instances"), 1);
    let built = sandbox.stats("app", "build");
    assert_eq!(built.count("plan.instances"), 3);
    // The program's three functions and its two instances.
    assert_eq!(built.count("functions.compiled"), 5);
}

#[test]
fn editing_a_generic_body_compiles_its_instances_again_and_not_their_callers() {
    let sandbox = packages();
    assert_eq!(sandbox.stats("app", "run").stdout, "3.5 6 9\n");
    sandbox.edit("lib/lib.ssp", "sum + x", "sum + sum + x");
    let edited = sandbox.stats("app", "run");
    assert_eq!(edited.stdout, "5.5 8 16\n");
    let counts = ["packages.checked", "functions.compiled"].map(|it| edited.count(it));
    assert_eq!(counts, [1, 3]);
}

#[test]
fn a_backtrace_names_an_instance_as_its_generic_function() {
    let sandbox = packages();
    sandbox.edit("app/lib.ssp", "ints(2)", "ints(0)");
    Ran::of(sandbox.command("app", "run").env("SSPUR_BACKTRACE", "1"))
        .fails(1, "division by zero\n  at lib/lib.ssp:5 in lib.total\n  at lib.ssp:2 in ints\n  at lib.ssp:5 in main");
}

#[test]
fn a_backtrace_names_a_callee_that_builds_its_result() {
    let source = "fn split(n: Int) -> (Int, Int) = (1 / n, n)
fn main() -> Unit ! log, env = log(split(args().len).0.str)\n";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    for tier in ["fast", "full"] {
        let mut command = sandbox.command("", &format!("run a.ssp --tier {tier}"));
        Ran::of(command.env("SSPUR_BACKTRACE", "1"))
            .fails(1, "\n  at a.ssp:1 in split\n  at a.ssp:2 in main");
    }
}

//! No ordinary idiom is quadratic. Callgrind counts the instructions of each at two sizes.
//!
//! In the programs of `growth/`, each function of the form `fn NAME(size: Int)` is an idiom.

use crate::sandbox::{Ran, Sandbox, has_tool};

const SIZES: [usize; 2] = [2000, 8000];
/// At four times the size, `n log n` work grows about 5 times, and quadratic work 16 times.
const MOST_GROWTH: u64 = 8;
/// The least count of this many is taken, since a collection may fall into one.
const RUNS: usize = 2;

/// The idioms whose work grows too fast, each with its two counts.
fn too_steep(source: &str) -> Vec<(&str, u64, u64)> {
    let idioms: Vec<_> = source
        .lines()
        .filter_map(|line| Some(line.strip_prefix("fn ")?.split_once("(size: Int)")?.0))
        .collect();
    assert!(!idioms.is_empty());
    // The sizes come from the arguments, so that the compiler cannot do the work.
    let mut main = "\nfn main() -> Unit ! log, env, div\n= do\n  log(\"\")\n".to_owned();
    for idiom in &idioms {
        for size in 0..SIZES.len() {
            main += &format!("  log({idiom}(args()[{size}].to_int.get).str)\n").repeat(RUNS);
        }
    }
    let sandbox = Sandbox::with(&[("idioms.ssp", &(source.to_owned() + &main))]);
    sandbox.sspur("build idioms.ssp").ok();
    let mut callgrind = sandbox.program("valgrind");
    callgrind.args([
        "--tool=callgrind",
        "--callgrind-out-file=work",
        "--dump-before=ss_log",
    ]);
    Ran::of(
        callgrind
            .arg("./idioms")
            .args(SIZES.map(|size| size.to_string())),
    )
    .ok();

    // Dump 1 holds the program's start.
    let mut counts = (2..).map(|number| {
        let dump = sandbox.text(&format!("work.{number}"));
        let total = dump.lines().find_map(|line| line.strip_prefix("totals: "));
        total.unwrap().parse::<u64>().unwrap()
    });
    let mut least = || counts.by_ref().take(RUNS).min().unwrap();
    let measured = idioms.into_iter().map(|idiom| (idiom, least(), least()));
    measured
        .filter(|&(_, small, large)| large > MOST_GROWTH * small)
        .collect()
}

macro_rules! idioms {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            if has_tool("valgrind") {
                let source = include_str!(concat!("growth/", stringify!($name), ".ssp"));
                assert_eq!(too_steep(source), []);
            }
        }
    )*};
}

idioms!(lists maps text in_place);

#[test]
fn quadratic_work_is_noticed() {
    if has_tool("valgrind") {
        let source =
            "fn copies(size: Int) -> Int = (0..size).map(i => [i].repeat(size / 4)[0]).sum\n";
        assert_eq!(too_steep(source).len(), 1);
    }
}

//! Random programs and the run-time benchmarks behave as references that share no code with the compiler.

use crate::sandbox::{Ran, Sandbox};
use sspur_bench::differential;
use sspur_bench::measure::{PROGRAMS, Twins};

#[test]
fn random_programs_behave_as_the_interpreter_says_in_every_mode() {
    let sandbox = Sandbox::with(&[]);
    let report = differential::run(
        env!("CARGO_BIN_EXE_sspur").as_ref(),
        &sandbox.path(""),
        0..30,
    )
    .unwrap();
    assert!(report.faults.is_empty(), "{report}");
    assert!(
        0 < report.trapping_cases && report.trapping_cases < report.cases,
        "{report}"
    );
}

#[test]
fn the_run_time_benchmarks_print_what_their_twins_in_c_print() {
    for Twins { name, sspur, c } in PROGRAMS {
        let sandbox = Sandbox::with(&[("main.ssp", sspur), ("main.c", c)]);
        Ran::of(
            sandbox
                .program("cc")
                .args(["-ffp-contract=off", "main.c", "-o", "twin", "-lm"]),
        )
        .ok();
        let expected = Ran::of(sandbox.program(sandbox.path("twin")).arg("2"))
            .ok()
            .stdout;
        assert_eq!(
            sandbox.sspur("run main.ssp 2").ok().stdout,
            expected,
            "{name}"
        );
    }
}

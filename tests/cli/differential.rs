//! Random programs and the run-time benchmarks behave as references that share no code with the compiler.

use crate::sandbox::{Ran, Sandbox};
use sspur_bench::differential::{Campaign, Kind, MODES, Program};
use sspur_bench::measure::{IDIOMS, PROGRAMS, Twins};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

#[test]
fn random_programs_behave_as_the_interpreter_says_in_every_mode() {
    let sandbox = Sandbox::with(&[]);
    let campaign = Campaign {
        sspur: env!("CARGO_BIN_EXE_sspur").as_ref(),
        folder: &sandbox.path(""),
        modes: MODES.iter().collect(),
        jobs: 2,
    };
    let report = campaign.run(0..20).unwrap();
    assert!(report.faults.is_empty(), "{report}");
    let graph = fs::read_to_string(sandbox.path("0/graph.json")).unwrap();
    let graph: serde_json::Value = serde_json::from_str(&graph).unwrap();
    for kind in ["codegen", "compile"] {
        let nodes = graph["nodes"].as_array().unwrap().iter();
        let drawn = nodes.filter(|node| node["kind"] == kind).count();
        assert!(drawn > 5, "only {drawn} units were drawn for {kind}");
    }
    assert!(
        0 < report.trapping_cases && report.trapping_cases < report.cases,
        "{report}"
    );
}

#[test]
fn a_program_that_a_faulty_compiler_gets_wrong_is_reported_short() {
    // This compiler makes the prelude's `trace` print the wrong word.
    let script = format!(
        "#!/bin/sh\nsed -i 's/\"trace /\"track /' cases/lib.ssp\nexec '{}' \"$@\"\n",
        env!("CARGO_BIN_EXE_sspur")
    );
    let sandbox = Sandbox::with(&[("faulty", &script)]);
    fs::set_permissions(sandbox.path("faulty"), Permissions::from_mode(0o755)).unwrap();
    let campaign = Campaign {
        sspur: &sandbox.path("faulty"),
        folder: &sandbox.path(""),
        modes: vec![&MODES[0]],
        jobs: 1,
    };
    let mut report = campaign.run(0..6).unwrap();
    campaign.reduce(&mut report).unwrap();
    let fault = &report.faults[0];
    assert_eq!(fault.kind, Kind::Output, "{report}");
    let source = &fault.program.source;
    assert!(source.contains("trace("), "{report}");
    let whole = Program::generate(fault.program.seed).source;
    assert!(source.len() * 2 < whole.len(), "{report}");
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

#[test]
fn the_idioms_that_are_timed_against_go_are_well_typed() {
    for idiom in IDIOMS {
        let sandbox = Sandbox::with(&[("main.ssp", idiom.sspur)]);
        sandbox.sspur("check main.ssp").ok();
    }
}

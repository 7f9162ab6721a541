//! Runs the programs of `tests/language`, optimised and not.
//!
//! Every test in them must pass, except one below a line `// FAIL reason`, which must fail for
//! just that reason.

use crate::sandbox::{Ran, Sandbox};

fn expected_report(source: &str) -> String {
    let lines: Vec<_> = source.lines().collect();
    let failures: Vec<_> = lines
        .windows(2)
        .filter_map(|pair| {
            let reason = pair[0].strip_prefix("// FAIL ")?;
            let name = pair[1].split(' ').nth(1)?;
            Some(format!("FAIL  {name}: {reason}\n"))
        })
        .collect();
    let is_test = |line: &&&str| line.starts_with("test ") || line.trim_start().starts_with("ex ");
    let passed = lines.iter().filter(is_test).count() - failures.len();
    format!(
        "{}{passed} passed, {} failed\n",
        failures.concat(),
        failures.len()
    )
}

fn run(source: &str) {
    let sandbox = Sandbox::with(&[("program.ssp", source)]);
    let optimised = sandbox.sspur("test program.ssp");
    let plain = Ran::of(
        sandbox
            .command("", "test program.ssp --debug")
            .env("SSPUR_SMT", "off"),
    );
    for ran in [optimised, plain] {
        assert_eq!(ran.stdout, expected_report(source), "{}", ran.stderr);
    }
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run(include_str!(concat!("../language/", stringify!($name), ".ssp")));
        }
    )*};
}

programs!(spelling expressions traps effects traits);
programs!(std_values std_numbers std_text std_collections std_json std_exact);
programs!(std_time std_random std_system std_traps);
